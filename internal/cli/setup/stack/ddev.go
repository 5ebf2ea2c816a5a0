package stack

import (
	"path"
	"slices"
	"strings"

	"ralph/internal/site/ddev"

	"al.essio.dev/pkg/shellescape"
)

// containerRoot is where DDEV's web container finds the checkout.
const containerRoot = "/var/www/html"

// startsInRoot reports whether `ddev exec` starts in the checkout's root. For a few types it starts in the docroot.
func startsInRoot(s *ddev.Config) bool {
	return s.WorkingDir.Web == "" && !slices.Contains([]string{"backdrop", "drupal6", "drupal7", "modx"}, s.Type)
}

// run returns a line that runs a command in this folder: with DDEV in the web container, else where the job runs.
func (f folder) run(command string) string {
	if f.site == nil {
		return f.local(command)
	}
	exec := "ddev exec "
	if f.dir != "." || !startsInRoot(f.site) {
		exec += "--dir " + shellescape.Quote(path.Join(containerRoot, f.dir)) + " "
	}
	// DDEV gives a single argument to bash as it is. Plain words arrive unchanged without quotes.
	if shellescape.QuoteCommand(strings.Split(command, " ")) != command {
		command = shellescape.Quote(command)
	}
	return exec + command
}
