// Command standins plays the outside tools and the containers' guest for the scenarios. They start
// those thousands of times, and the test binary, which holds all of ralph, takes three times as long to start.
package main

import (
	"fmt"
	"os"

	"ralph/internal/sandbox/dagger/guest"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/mwsim"
)

func main() {
	guest.Dispatch()
	standin.Programs{
		"claude": claudesim.Main, "codex": claudesim.CodexMain, "gh": ghsim.Main, "acli": jirasim.Main, "ddev": ddevsim.Main, "mw": mwsim.Main,
	}.Dispatch()
	fmt.Fprintln(os.Stderr, "there is no stand-in named", os.Args[0])
	os.Exit(2)
}
