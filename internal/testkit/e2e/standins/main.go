// Command standins plays the outside tools and the containers' guest for the scenarios. They start
// those thousands of times, and the test binary, which holds all of ralph, takes three times as long to start.
package main

import (
	"fmt"
	"os"

	"ralph/internal/sandbox/dagger/guest"
	"ralph/internal/testkit/standin/all"
)

func main() {
	guest.Dispatch()
	all.Programs.Dispatch()
	fmt.Fprintln(os.Stderr, "there is no stand-in named", os.Args[0])
	os.Exit(2)
}
