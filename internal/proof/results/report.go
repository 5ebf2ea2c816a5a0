package results

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ralph/internal/sandbox/job"
)

// readReports reads the test-report files that the job wrote. Those that git ignores
// stay in a container's checkout, and come with the job's output instead.
func (w *Watcher) readReports(c *collector, left *int64) {
	places := map[string]string{}
	for _, name := range w.written() {
		places[name] = w.options.Root
	}
	for _, name := range w.kept() {
		places[name] = filepath.Join(w.out, job.KeptFolder)
	}
	if len(places) > 0 {
		c.start("report")
	}
	for _, name := range slices.Sorted(maps.Keys(places)) {
		if err := readFile(c, filepath.Join(places[name], name), left, readReport); err != nil {
			c.fail("test-report: %s: %v", name, err)
		}
	}
}

// readReport reads JUnit XML or TAP.
func readReport(c *collector, r io.Reader) error {
	text := bufio.NewReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	start, _ := text.Peek(512) // a shorter file is all there
	switch start = bytes.TrimSpace(start); {
	case len(start) == 0:
		return errors.New("it is empty")
	case start[0] == '<':
		return readJUnit(c, text)
	}
	return readTAP(c, text)
}
