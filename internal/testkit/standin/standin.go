// Package standin turns the running executable into other programs. The packages
// below it imitate the outside tools, quirks included, for the demo and the tests.
package standin

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// Programs maps a program's name to its main function, which returns the exit code.
type Programs map[string]func() int

// Dispatch runs the program under whose name this executable was started, and exits.
// It returns when the name is none of them. Only test binaries may call it unasked.
func (p Programs) Dispatch() {
	if main, ok := p[filepath.Base(os.Args[0])]; ok {
		syscall.Exit(main()) // under the race detector, os.Exit first waits a second
	}
}

// Executable returns the program that plays the stand-ins: this one, unless a TestMain has built a smaller one.
var Executable = os.Executable

// Install makes Executable callable as dir/name.
func Install(dir, name string) error {
	self, err := Executable()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.Symlink(self, filepath.Join(dir, name))
}

// Dir returns the folder that the running program was installed in. A stand-in
// keeps its script and its state there, since jobs do not inherit the environment.
func Dir() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	return filepath.Dir(path), err
}

// SaveAddress tells the program in dir where its server listens.
func SaveAddress(dir, program, address string) error {
	return os.WriteFile(filepath.Join(dir, program+".address"), []byte(address), 0o644)
}

// Address returns what SaveAddress stored for the running program.
func Address() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	address, readErr := os.ReadFile(path + ".address")
	return string(address), cmp.Or(err, readErr)
}
