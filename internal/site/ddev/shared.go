package ddev

import (
	"regexp"
	"strings"
)

// A private worktree shares its git settings with a person who is at work. These are the ones that they change
// in passing. None names a program, and none changes what a run commits or where it pushes.
var (
	everydayKey = regexp.MustCompile(`^((advice|color|column|gc|log|pull|rebase|rerere|status|stash|tag|grep|blame|checkout|maintenance|init)\..+|` +
		`push\.(default|autosetupremote|followtags)|fetch\.(prune|prunetags|parallel|writecommitgraph)|commit\.(verbose|template|cleanup|status)|` +
		`merge\.(ff|conflictstyle|autostash|log|stat)|diff\.(algorithm|colormoved|colormovedws|context|mnemonicprefix|renames)|` +
		`core\.(abbrev|quotepath|untrackedcache|commentchar|preloadindex)|help\.autocorrect|` +
		`remote\.pushdefault|remote\..+\.(fetch|prune|prunetags|tagopt)|submodule\..+\.active)$`)
	addressKey = regexp.MustCompile(`^(remote|submodule)\..+\.(url|pushurl)$`)
	plainAlias = regexp.MustCompile(`^(add|branch|checkout|cherry-pick|commit|diff|log|merge|reset|restore|show|stash|status|switch)( |$)`)
)

// everyday returns what tells such a setting. remote is the one that the run pushes to.
func everyday(remote string) func(key, value string) bool {
	return func(key, value string) bool {
		switch {
		case addressKey.MatchString(key): // NAME::ADDRESS starts a helper program
			return !strings.HasPrefix(key, "remote."+remote+".") && !strings.Contains(value, "::")
		case strings.HasPrefix(key, "alias."):
			return plainAlias.MatchString(value) && !strings.Contains(value, "--output")
		}
		return everydayKey.MatchString(key) && !strings.HasSuffix(key, "hook")
	}
}
