package ddev

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Docker leaves a command running when `ddev exec` is ended. So each command gets a tag in this variable,
// which its processes inherit and by which they are found again. A tag is the checkout's, then the command's.
const tagVariable = "RALPH_CALL"

// killTagged kills the processes whose tag starts with %s, until none is left. The shell that exports the tag
// has it on its command line. The brackets keep this script from finding itself.
const killTagged = `for try in 1 2 3 4 5 6 7 8 9 10; do ` +
	`pids=$(grep -lsa '` + tagVariable + `[=]%s' /proc/[0-9]*/environ /proc/[0-9]*/cmdline | cut -d/ -f3); ` +
	`[ -n "$pids" ] || exit 0; kill -9 $pids 2>/dev/null || true; sleep 0.1; done; echo "still running:" $pids; exit 1`

const killLimit = 30 * time.Second

// The flags that choose a container for `ddev exec`.
const (
	webService = "--service=web"
	dbService  = "--service=db"
)

func shortDigest(text string) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(text))) }

func (s *Site) checkoutTag() string { return shortDigest(s.opts.StateDir) + "-" }

// runTagged is run for a command that may go on in its container. When ctx ends, so does the command.
func (s *Site) runTagged(ctx context.Context, c call) (int, error) {
	start := slices.Index(c.args, "--") + 1
	if c.args[0] != "exec" || start == 0 {
		return s.run(ctx, c)
	}
	flags, command := c.args[:start], c.args[start:]
	tag := s.checkoutTag() + shortDigest(strings.Join(command, " "))
	c.args = prefixed(c.args, "export", tagVariable+"="+tag+";")
	code, err := s.run(ctx, c)
	if ctx.Err() != nil {
		service := webService
		if slices.Contains(flags, dbService) {
			service = dbService
		}
		_ = s.kill(context.WithoutCancel(ctx), service, tag) // endCommands tries again before the database is replaced
	}
	return code, err
}

// endCommands ends all that this checkout's jobs have left running in the site, also those of a killed run.
func (s *Site) endCommands(ctx context.Context) error {
	if err := s.kill(ctx, webService, s.checkoutTag()); err != nil {
		return fmt.Errorf("a job's commands could not be ended in the web container; run `ddev restart`: %w", s.explainIfDown(ctx, err))
	}
	_ = s.kill(ctx, dbService, s.checkoutTag()) // a project may have no database container
	return nil
}

func (s *Site) kill(ctx context.Context, service, tag string) error {
	_, err := s.ask(ctx, call{args: execLine(fmt.Sprintf(killTagged, tag), service, "--quiet"), limit: killLimit})
	return err
}
