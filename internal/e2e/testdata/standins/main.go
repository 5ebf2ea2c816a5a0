// Command standins plays claude and gh inside a container, where the test binary may not run.
package main

import (
	"os"

	"ralph/internal/standin"
	"ralph/internal/standin/claudesim"
	"ralph/internal/standin/ghsim"
)

func main() {
	standin.Programs{"claude": claudesim.Main, "gh": ghsim.Main}.Dispatch()
	os.Exit(2)
}
