package loop

import (
	"errors"
	"os"
	"path/filepath"

	"ralph/internal/text/clip"
	"ralph/internal/workspace"
)

// maxScratch bounds the copy of check's scratch files, in bytes.
const maxScratch = 1 << 20

// dropScratch takes out what check wrote to try the code of a tree. It goes into the call's artifacts, where people see what was tried.
func dropScratch(ws *workspace.Workspace, tree string, wrote map[string]string, artifacts string, redact func(string) string) error {
	with := ws.Tree()
	if err := ws.DropScratch(tree, wrote); err != nil || ws.Tree() == with {
		return err
	}
	patch := clip.Head{Limit: maxScratch}
	if err := errors.Join(ws.Checkout.Patch(&patch, ws.Tree(), with), os.MkdirAll(artifacts, 0o700)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(artifacts, "scratch.patch"), []byte(redact(string(patch.Bytes()))), 0o600)
}
