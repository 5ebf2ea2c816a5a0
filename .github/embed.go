// Package workflows holds the workflow that sites call, so that `ralph init` hands out the very same file.
package workflows

import _ "embed"

// Site is the workflow that runs ralph on a site's repository.
//
//go:embed workflows/ralph.yml
var Site string
