package install

import (
	"regexp"
	"slices"
	"strings"
)

// WithoutEnvLines returns the text of a .env without ralph's lines, and all else as it was.
// In a file that was never wired, variables of the same names are a person's.
func WithoutEnvLines(text string) string {
	if !strings.Contains(text, envComment) && !strings.Contains(text, " bridge token --port ") {
		return text
	}
	const bom = "\ufeff" // an editor may have put one before ralph's first line
	rest, marked := strings.CutPrefix(text, bom)
	rest = strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(rest)), isOwnEnvLine), "")
	if marked {
		return bom + rest
	}
	return rest
}

var moduleEnvLine = regexp.MustCompile(`(?m)^(BRIDGE|SOCKET|TOKEN)=`)

// WithoutModuleEnvLines is WithoutEnvLines for the .env in the module's folder, whose names have no prefix.
func WithoutModuleEnvLines(text string) string {
	return WithoutEnvLines(moduleEnvLine.ReplaceAllString(text, "RALPH_$1="))
}

const rulesComment = "# ralph's wiring for Dagger"

// ownRules matches what hide adds. Its first line break ends the file's own last line, or makes an empty one.
var ownRules = regexp.MustCompile(`(?m)\n?^` + regexp.QuoteMeta(rulesComment) + `\r?\n(?:/(?:` + regexp.QuoteMeta(ModuleDir) + `/|\.env|dagger\.json)(?:\r?\n|\z))*`)

// WithoutIgnoreRules returns the text of info/exclude without ralph's rules, and all else as it was.
func WithoutIgnoreRules(text string) string {
	for _, at := range slices.Backward(ownRules.FindAllStringIndex(text, -1)) {
		before, after := text[:at[0]], text[at[1]:]
		if strings.Contains(text[at[0]:at[1]], "\r\n") { // the file was saved with such line breaks since
			before = strings.TrimSuffix(before, "\r")
		}
		if before != "" && !strings.HasSuffix(before, "\n") && after != "" {
			before += "\n"
		}
		text = before + after
	}
	return text
}

var engineVersion = regexp.MustCompile(`"v[\d.]+"`)

// IsBlueprint reports whether a dagger.json is the one that Install writes, for any version of Dagger.
func IsBlueprint(text string) bool {
	return engineVersion.ReplaceAllString(text, `"`+DaggerVersion+`"`) == blueprint
}
