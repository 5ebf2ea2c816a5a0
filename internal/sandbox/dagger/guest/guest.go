// Package guest owns what runs beside a job: the supervisor in its container,
// and the ddev shim. Both are the running executable under a special first
// argument, so there is nothing more to build or to install.
package guest

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"

	"ralph/internal/sandbox/dagger/protocol"
	"ralph/internal/work"
)

// Dispatch runs the guest program that this executable was started as, and
// exits. It returns when it was started as anything else.
func Dispatch() {
	if len(os.Args) < 3 || os.Args[1] != protocol.GuestArg {
		return
	}
	code, err := dispatch(context.Background(), os.Args[2], os.Args[3:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "ralph:", err)
		code = work.ExitError
	}
	os.Exit(code)
}

func dispatch(ctx context.Context, program string, args []string) (int, error) {
	switch {
	case program == protocol.GuestDDEV:
		return shim(ctx, args)
	case program == protocol.GuestContainer, program == protocol.GuestTerminal, program == protocol.GuestLocal:
		return 0, supervise(ctx, program)
	case program == protocol.GuestExit && len(args) == 1:
		_, _ = io.Copy(os.Stderr, os.Stdin)
		return strconv.Atoi(args[0])
	}
	return 0, fmt.Errorf("no guest program %q", program)
}
