package ddev

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"ralph/internal/work"
)

// oldestVersion is the first DDEV whose `exec` passes on the command's exit code.
const oldestVersion = "1.24.7"

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+\S*`)

// checkVersion asks for DDEV's version once, and refuses one that is too old. A build that names no number passes.
func (s *Site) checkVersion(ctx context.Context) (string, error) {
	if known := s.version.Load(); known != nil {
		return *known, nil
	}
	out, err := s.ask(ctx, call{args: []string{"--version"}})
	if err != nil {
		return "", err
	}
	version := versionNumber.FindString(out.stdout)
	if version != "" && slices.Compare(numbersOf(version), numbersOf(oldestVersion)) < 0 {
		return "", work.Faultf(work.SiteDown, "DDEV %s is too old; install %s or newer", version, oldestVersion)
	}
	s.version.Store(&version)
	return version, nil
}

func numbersOf(version string) []int {
	n := make([]int, 3)
	_, _ = fmt.Sscanf(version, "%d.%d.%d", &n[0], &n[1], &n[2]) // versionNumber has matched
	return n
}
