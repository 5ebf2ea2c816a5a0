//go:build bench

// Package bench owns `make bench`. It measures the built program against its
// targets, each beside a baseline from the same run, and prints one table.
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
	table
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
		name    string
		measure func(*testing.B)
	}{
		{"host", s.host}, {"shim", s.hostShim}, {"dagger", s.dagger},
		{"stories", s.stories}, {"files", s.files}, {"journal", s.journal}, {"picking", s.picking},
		{"memory", s.memory}, {"requests", s.requests}, {"counts", s.counts}, {"spend", s.spend}, {"proofs", s.proofs},
	} {
		b.Run(group.name, group.measure)
	}
	fmt.Print("\n", s.String(), "\n")
}

// skip leaves the rest of a group out, and has the table say so.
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
