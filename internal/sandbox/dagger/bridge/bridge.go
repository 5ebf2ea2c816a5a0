// Package bridge owns the host's side of the container path. It runs ralph's
// command line beside the checkout, for a Dagger module that cannot touch the
// host, and gives that command a Sandbox whose jobs the module starts. It also
// serves the socket over which a running job reaches ddev and the site.
package bridge

import (
	"context"
	"io"

	"ralph/internal/config"
	"ralph/internal/git"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
)

// Command runs a command line in this process and returns its exit code.
type Command func(ctx context.Context, call Call) int

// Call is a command line with its surroundings, which are those of whoever started `dagger call`.
type Call struct {
	Dir string
	// Args are the words after "ralph".
	Args, Environ  []string
	Stdout, Stderr io.Writer
	// Sandbox returns a sandbox that runs its jobs in containers.
	Sandbox func(Setup) job.Sandbox
}

// Setup is what a sandbox needs to know of the project.
type Setup struct {
	Repo *git.Repo
	// Kept names the paths that are neither sent to a container nor written for one. It may be nil.
	Kept func(path string) bool
	// Site is nil in a project without DDEV.
	Site        Site
	Settings    config.Settings
	Credentials config.Credentials
	// StateDir gets a container's work that has no place in the checkout, and Warn hears of it.
	StateDir string
	Warn     func(string)
	// Image, if set, is told the digests and versions of the image when the first container starts.
	Image func(description string)
}

// Site is the developer's DDEV site, as jobs use it.
type Site interface {
	// Forward runs one call. An error ends the job.
	Forward(ctx context.Context, r ddev.Request) (int, error)
	Describe(ctx context.Context) (ddev.Description, error)
}
