package demo

import (
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ghsim"
)

// standInArg is the first argument that makes ralph the stand-in whose script is the second.
const standInArg = "ralph-demo-stand-in"

// Dispatch runs a stand-in and exits, if one of the demo's scripts started this executable.
func Dispatch() {
	if len(os.Args) > 2 && os.Args[1] == standInArg {
		os.Args = os.Args[2:]
		standin.Programs{"claude": claudesim.Main, "gh": ghsim.Main}.Dispatch()
	}
}

// writeProgram writes the script dir/name, which starts this executable as that stand-in.
func writeProgram(dir, name string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
	script := fmt.Sprintf("#!/bin/sh\nexec %s \"$@\"\n", shellescape.QuoteCommand([]string{self, standInArg, path}))
	return os.WriteFile(path, []byte(script), 0o755)
}
