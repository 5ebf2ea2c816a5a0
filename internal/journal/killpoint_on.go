//go:build killpoints

package journal

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
)

var pointsPassed int

// killPoint ends the process at the RALPH_KILL_POINT-th moment before or after
// an event is stored. Only the crash test builds the binary with it.
func killPoint(e Event, when string) {
	if pointsPassed++; strconv.Itoa(pointsPassed) == os.Getenv("RALPH_KILL_POINT") {
		fmt.Fprintf(os.Stderr, "killed %s %s %s\n", when, e.Kind, e.Name)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
