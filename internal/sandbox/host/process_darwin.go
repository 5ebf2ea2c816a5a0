package host

import "golang.org/x/sys/unix"

const zombieState = 5 // SZOMB in sys/proc.h

func processes() ([]process, error) {
	rows, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]process, len(rows))
	for i := range rows {
		table[i] = fromKernel(&rows[i])
	}
	return table, err
}

func lookup(pid int) (process, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return fromKernel(row), true
}

func fromKernel(row *unix.KinfoProc) process {
	pid := int(row.Proc.P_pid)
	session, _ := unix.Getsid(pid)
	return process{
		identity: identity{PID: pid, Start: uint64(row.Proc.P_starttime.Nano())},
		parent:   int(row.Eproc.Ppid), session: session, zombie: row.Proc.P_stat == zombieState,
	}
}

// environment returns the process's arguments and variables, each ended by a zero byte.
func environment(pid int) []byte {
	env, _ := unix.SysctlRaw("kern.procargs2", pid)
	return env
}

// holds cannot be answered on macOS without cgo.
func holds(int, []string) bool { return false }

// bootID is not needed, since start times are dates.
func bootID() string { return "" }
