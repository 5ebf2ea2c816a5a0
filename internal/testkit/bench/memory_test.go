//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"ralph/internal/journal"
	"ralph/internal/testkit/e2e"
	"ralph/internal/work"
)

// gigabyte prints 1 GB of transcript: a line of 70 MB, then lines of 50 KB.
const gigabyte = `head -c 70000000 /dev/zero | tr '\0' x; echo
yes "{\"type\":\"user\",\"text\":\"$(head -c 50000 /dev/zero | tr '\0' x)\"}" | head -n 18600`

func (s *suite) memory(b *testing.B) {
	p := s.project(b, e2e.Options{})
	p.addStories(1, 10)
	s.add(row{measure: "Peak memory for a Jira story of 10 tasks ¹", got: p.peakMemory(p.ralph, "run"), most: mib(50)})

	p.addStories(1, 1)
	p.alsoImplement(gigabyte)
	s.add(row{measure: "… for one task whose agent prints 1 GB, with a line of 70 MB ¹", got: p.peakMemory(p.ralph, "run"), most: mib(50)})
	var kept int64
	for _, e := range p.Events() {
		if call, ok := e.Body.(*journal.CallEnded); ok && call.Phase == work.PhaseImplement {
			info, err := os.Stat(filepath.Join(p.Home().Artifacts(e.Run), call.Dir, "transcript.jsonl"))
			must(b, err)
			kept = info.Size()
		}
	}
	if kept < 1e9 {
		b.Fatalf("the transcript has only %d bytes", kept)
	}
}

// peakMemory returns the kernel's high-water mark of a command's resident memory, as last read before its exit.
// What wait reports will not do: it includes the children, and this process as it was at the fork.
func (p *project) peakMemory(program string, args ...string) figure {
	var output strings.Builder
	cmd := p.command(program, args...)
	cmd.Stdout, cmd.Stderr = &output, &output
	must(p.b, cmd.Start())
	var kib float64
	for ; ; time.Sleep(2 * time.Millisecond) {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		must(p.b, err)
		_, mark, alive := strings.Cut(string(status), "VmHWM:")
		if !alive {
			break
		}
		_, err = fmt.Sscan(mark, &kib)
		must(p.b, err)
	}
	if err := cmd.Wait(); err != nil || kib == 0 {
		p.b.Fatalf("%q: %v, at %v KiB\n%s", cmd.Args, err, kib, &output)
	}
	return mib(kib / 1024)
}
