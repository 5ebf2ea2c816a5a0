package host

import (
	"os/exec"
	"syscall"
)

// KeepAwake keeps the machine from going to sleep when idle, until release is
// called or this process ends. Where the PATH in environ has no program for
// that, or the system refuses, nothing happens.
func KeepAwake(environ []string) (release func()) {
	// Each holds off sleep while cat runs, and cat runs while we hold its input.
	for _, argv := range [][]string{
		{"caffeinate", "-i", "cat"},
		{"systemd-inhibit", "--what=idle:sleep", "--who=ralph", "--why=working through the backlog", "cat"},
	} {
		path, err := LookPath(environ, argv[0])
		if err != nil {
			continue
		}
		cmd := &exec.Cmd{Path: path, Args: argv, Env: LocalEnv(environ, anyKind, nil), SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
		if input, err := cmd.StdinPipe(); err == nil && cmd.Start() == nil {
			return func() {
				input.Close()
				_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
				_ = cmd.Wait()
			}
		}
	}
	return func() {}
}
