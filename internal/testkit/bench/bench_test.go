//go:build bench

// Package bench owns `make bench`. It measures the built program, and prints the tables of docs/performance.md.
// A missed target is reported and fails nothing; work that was not done does.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"ralph/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// suite is what the groups of measures share.
type suite struct {
	page
	ralph string
}

func BenchmarkTargets(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("the benchmarks read /proc and use GNU date, so they need Linux")
	}
	s := &suite{ralph: filepath.Join(b.TempDir(), "ralph")}
	build := exec.Command("go", "build", "-o", s.ralph, "ralph/cmd/ralph")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as a release is built
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("build ralph: %v\n%s", err, out)
	}
	for _, group := range []struct {
		heading, name string
		measure       func(*testing.B)
	}{
		{"What a story costs", "costs", s.costs},
		{"The size of a request", "requests", s.requests},
		{"Time that ralph adds", "host", s.host},
		{"Time that ralph adds", "shim", s.hostShim},
		{"Time that ralph adds", "dagger", s.dagger},
		{"Larger projects", "stories", s.stories},
		{"Larger projects", "files", s.files},
		{"Larger projects", "journal", s.journal},
		{"Larger projects", "picking", s.picking},
		{"Memory", "memory", s.memory},
		{"What gets through (docs/proofs.md)", "proofs", s.proofs},
	} {
		s.heading = group.heading
		if !b.Run(group.name, group.measure) {
			s.notes = append(s.notes, "FAILED: the group "+group.name+" may lack rows; the cause is above")
		}
	}
	fmt.Print("\n", s.String(), "\n")
}

// skip leaves the rest of a group out, and has the output say so.
func (s *suite) skip(b *testing.B, why string) {
	s.notes = append(s.notes, "SKIPPED: "+why)
	b.Skip(why)
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
