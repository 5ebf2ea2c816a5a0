package host

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

func processes() ([]process, error) {
	entries, err := os.ReadDir("/proc")
	var table []process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := lookup(pid); ok {
				table = append(table, p)
			}
		}
	}
	return table, err
}

func lookup(pid int) (process, bool) {
	// This runs for every process after every job, and os.ReadFile makes three times the system calls.
	file, err := unix.Open(procPath(pid, "stat"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return process{}, false
	}
	defer unix.Close(file)
	var line [1024]byte // what is needed of it ends far earlier
	n, err := unix.Read(file, line[:])
	stat := line[:max(n, 0)]
	// The fields follow the program's name, which may hold anything. See proc_pid_stat(5).
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if err != nil || len(fields) < 20 {
		return process{}, false
	}
	p := process{identity: identity{PID: pid}, zombie: fields[0] == "Z" || fields[0] == "X"}
	p.parent, _ = strconv.Atoi(fields[1])
	p.session, _ = strconv.Atoi(fields[3])
	p.Start, _ = strconv.ParseUint(fields[19], 10, 64)
	return p, true
}

// environment returns the variables that the process started with, each ended by a zero byte.
func environment(pid int) []byte {
	for range 20 {
		env, err := os.ReadFile(procPath(pid, "environ"))
		if err != nil || len(env) > 0 {
			return env
		}
		// In the middle of an exec the arguments are empty too.
		if args, err := os.ReadFile(procPath(pid, "cmdline")); err != nil || len(args) > 0 {
			break
		}
		if _, err := os.Readlink(procPath(pid, "exe")); err != nil {
			break // a thread of the kernel, or a process on its way out
		}
		time.Sleep(time.Millisecond)
	}
	env, _ := os.ReadFile(procPath(pid, "environ"))
	return env
}

// holds reports whether the process has one of the pipes open.
func holds(pid int, pipes []string) bool {
	if len(pipes) == 0 {
		return false
	}
	files, _ := os.ReadDir(procPath(pid, "fd"))
	return slices.ContainsFunc(files, func(file os.DirEntry) bool {
		target, _ := os.Readlink(procPath(pid, "fd/"+file.Name()))
		return slices.Contains(pipes, target)
	})
}

// bootID changes whenever start times are counted anew.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
