package container

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"dagger.io/dagger"

	"ralph/internal/config"
	"ralph/internal/sandbox/dagger/protocol"
)

// listVersions asks the image what it holds. A ready-made image may lack any of these programs.
const listVersions = `echo
for program in claude codex opencode gh acli mw agent-browser chromium node git git-lfs; do
	if command -v $program >/dev/null; then
		$program --version 2>&1 | { read -r line; echo "$program: $line"; }
	fi
done
if command -v dpkg-query >/dev/null; then
	printf '\nDebian packages:\n'
	dpkg-query --show
fi`

// describe returns what tells one image from another: its digests, and the versions of its tools.
// Dagger keeps the answers, so only a new image costs time.
func (e *Engine) describe(ctx context.Context, image config.Image, c *dagger.Container) (string, error) {
	from, err := e.dag.Container().From(cmp.Or(image.Ref, image.Base, baseImage)).ImageRef(ctx)
	if err != nil {
		return "", err
	}
	// An image that is built here and never published has no manifest to take a digest of.
	files, err := c.Rootfs().Digest(ctx)
	if err != nil {
		return "", err
	}
	versions, err := c.WithUser(strconv.Itoa(protocol.User)).WithEnvVariable("HOME", "/tmp").
		WithExec([]string{"sh", "-c", listVersions}).Stdout(ctx)
	return fmt.Sprintf("from: %s\nfiles: %s\n%s", from, files, versions), err
}
