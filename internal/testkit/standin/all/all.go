// Package all lists the stand-ins that are programs.
package all

import (
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/mwsim"
)

// Programs are the outside tools, by the names under which ralph starts them.
var Programs = standin.Programs{
	"claude": claudesim.Main, "codex": claudesim.CodexMain, "gh": ghsim.Main, "acli": jirasim.Main, "ddev": ddevsim.Main, "mw": mwsim.Main,
}
