package guest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/sandbox/dagger/protocol"
)

// InstallShim writes a program named ddev into dir that forwards its calls over
// the socket. root is the checkout as the job sees it.
func InstallShim(dir, socket, token, root string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	// The script holds all that it needs, since a job may empty its environment.
	script := fmt.Sprintf("#!/bin/sh\n%s=%s %s=%s %s=%s exec %s %s %s \"$@\"\n",
		protocol.EnvSocket, quote(socket), protocol.EnvToken, quote(token), protocol.EnvRoot, quote(root), quote(self), protocol.GuestArg, protocol.GuestDDEV)
	return os.WriteFile(filepath.Join(dir, "ddev"), []byte(script), 0o700)
}

// shim makes one ddev call on the host, and returns its exit code.
func shim(ctx context.Context, args []string) (int, error) {
	dir, err := relativeDir(os.Getenv(protocol.EnvRoot))
	if err != nil {
		return 0, err
	}
	conn, err := dial(ctx, protocol.Hello{Role: protocol.RoleDDEV})
	if errors.Is(err, protocol.ErrLost) {
		return 0, fmt.Errorf("ddev works only while its job is running: %w", err)
	} else if err != nil {
		return 0, err
	}
	defer conn.Close()
	if err := conn.Send(protocol.KindDDEV, protocol.DDEV{Args: args, Dir: dir, Start: os.Getenv(protocol.EnvSiteStart)}); err != nil {
		return 0, err
	}
	go func() {
		// Input that cannot be read ends there, and a lost connection shows below.
		_, _ = io.Copy(conn.Writer(protocol.KindData), os.Stdin)
		_ = conn.Signal(protocol.KindEnd)
	}()
	return conn.Relay(os.Stdout, os.Stderr, protocol.Frame.Unexpected)
}

// relativeDir returns the present folder as seen from root. The bridge refuses one outside it.
func relativeDir(root string) (string, error) {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return "", err
	}
	return filepath.Rel(root, dir)
}

func dial(ctx context.Context, hello protocol.Hello) (*protocol.Conn, error) {
	hello.Token = os.Getenv(protocol.EnvToken)
	return protocol.Dial(ctx, "unix", os.Getenv(protocol.EnvSocket), hello)
}
