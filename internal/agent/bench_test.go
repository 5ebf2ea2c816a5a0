//go:build bench

package agent

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"ralph/internal/config"
	"ralph/internal/host"
	"ralph/internal/work"
)

// BenchmarkGigabyteTranscript reports the most memory that Go held while a call wrote 1 GB, one line of it 70 MB long.
func BenchmarkGigabyteTranscript(b *testing.B) {
	const claude = `#!/bin/sh
head -c 70000000 /dev/zero; echo
yes "{\"type\":\"user\",\"text\":\"$(head -c 50000 /dev/zero | tr '\0' x)\"}" | head -n 18600
echo '{"type":"result","subtype":"success","structured_output":{"summary":"done"}}'
`
	dir := b.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "claude"), []byte(claude), 0o755); err != nil {
		b.Fatal(err)
	}
	a, err := New(Options{Settings: config.Defaults().Agent, Sandbox: host.Sandbox{Root: dir, Environ: []string{"PATH=" + dir + ":" + os.Getenv("PATH")}}})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if got, err := a.Ask(b.Context(), work.Call{Phase: work.PhaseImplement, Dir: dir}); err != nil || got.Answer == nil {
			b.Fatalf("got %+v, %v", got, err)
		}
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/(1<<20), "MiB")
}
