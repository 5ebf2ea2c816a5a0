package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate that name is likely a slip for, or "".
func Closest(name string, candidates []string) string {
	best, fewest := "", min(3, max(1, len(name)/3))+1
	for _, candidate := range candidates {
		edits := levenshtein.ComputeDistance(flagOf(name), flagOf(candidate))
		if edits == 2 && slices.Equal(letters(name), letters(candidate)) {
			edits = 1 // two letters swapped
		}
		if edits < fewest {
			best, fewest = candidate, edits
		}
	}
	return best
}

func letters(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }

// unknown explains a key that is no setting.
func unknown(path string) string {
	if credentialKey.MatchString(path) {
		return fmt.Sprintf("%s is a credential, and credentials come only from the environment; \"ralph help credentials\" names the variables", path)
	}
	var known []string
	for _, key := range Keys() {
		known = append(known, key.Path(), key.Table)
	}
	// A line that is added at the end of the file lands in its last table.
	if table, name, ok := strings.Cut(path, "."); ok && slices.Contains(known, name) {
		return fmt.Sprintf("%s is not a setting of [%s]; move it above the first table", name, table)
	}
	if closest := Closest(path, slices.DeleteFunc(known, func(name string) bool { return name == "" })); closest != "" {
		return fmt.Sprintf("unknown setting %s; did you mean %s?", path, closest)
	}
	for _, key := range Keys() {
		if key.Table != "" && key.Name == path[strings.LastIndex(path, ".")+1:] {
			return fmt.Sprintf("unknown setting %s; did you mean %s?", path, key.Path())
		}
	}
	return fmt.Sprintf("unknown setting %s; \"ralph help settings\" lists them", path)
}

// Misspelt returns a warning for each variable that nearly names a setting. Other RALPH_*
// variables are no error, since jobs, tests and the Dagger module have their own.
func Misspelt(environ []string) []string {
	var known, warnings []string
	for _, key := range Keys() {
		known = append(known, strings.TrimPrefix(key.Env(), EnvPrefix))
	}
	for _, variable := range slices.Sorted(maps.Keys(Variables(environ))) {
		name, ours := strings.CutPrefix(variable, EnvPrefix)
		if !ours || slices.Contains(known, name) {
			continue
		}
		if closest := Closest(name, known); closest != "" {
			warnings = append(warnings, fmt.Sprintf("%s is not a setting and is ignored; did you mean %s%s?", variable, EnvPrefix, closest))
		}
	}
	return warnings
}
