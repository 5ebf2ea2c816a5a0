//go:build killpoints

package journal

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
)

var pointsPassed int

// killPoint ends the process at the RALPH_KILL_POINT-th moment before or after an event is stored. It tells
// RALPH_KILL_OBSERVER, an address, of each moment and waits for the reply. Only the crash test builds the binary with it.
func killPoint(e Event, when string) {
	moment := fmt.Sprintf("%s %s %s", when, e.Kind, e.Name)
	if observer := os.Getenv("RALPH_KILL_OBSERVER"); observer != "" {
		reply, err := http.Post(observer, "text/plain", strings.NewReader(moment))
		if err != nil {
			panic(err)
		}
		reply.Body.Close()
	}
	if pointsPassed++; strconv.Itoa(pointsPassed) == os.Getenv("RALPH_KILL_POINT") {
		fmt.Fprintln(os.Stderr, "killed", moment)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
}
