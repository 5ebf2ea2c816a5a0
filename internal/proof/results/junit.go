package results

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

type junitElement struct{ kind, name, file string }

// A junitFile is a report that is being read.
type junitFile struct {
	*collector
	open []junitElement
	test *Test
	// owed says that a suite has a failure, and failed that a test has.
	owed, failed bool
}

func readJUnit(c *collector, r *bufio.Reader) error {
	source := &boundedTokens{Reader: r}
	decoder := xml.NewDecoder(source)
	decoder.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf-16") { // its byte-order mark has seen to that
			return r, nil
		}
		return charset.NewReaderLabel(label, r)
	}
	file, rooted := junitFile{collector: c}, false
	for {
		source.read = 0
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && !rooted:
			return errors.New("it has no <testsuite>, so it is not JUnit XML")
		case errors.Is(err, io.EOF) && file.owed && !file.failed:
			return errors.New("it counts failures, but names no test that failed")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("it is cut off or malformed: %w", err)
		case len(file.open) > maxDepth:
			return fmt.Errorf("its elements are nested more than %d levels deep", maxDepth)
		}
		switch token := token.(type) {
		case xml.StartElement:
			rooted = rooted || strings.HasPrefix(token.Name.Local, "testsuite")
			file.enter(token)
		case xml.CharData:
			if file.test != nil && file.test.Message == "" && slices.Contains([]string{"failure", "error"}, file.open[len(file.open)-1].kind) {
				file.test.Message = firstLines(string(token))
			}
		case xml.EndElement:
			file.leave(token.Name.Local)
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	if i := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); i >= 0 {
		return tidy(e.Attr[i].Value, maxName)
	}
	return ""
}

func (f *junitFile) enter(e xml.StartElement) {
	switch kind := e.Name.Local; {
	case kind == "testcase":
		f.test = f.testOf(e)
	case f.test == nil && (kind == "failure" || kind == "error"):
		f.owed = true
	case f.test == nil:
		f.owed = f.owed || strings.Trim(attribute(e, "failures")+attribute(e, "errors"), "0") != ""
	case kind == "failure":
		f.test.Status, f.test.Message = Failed, attribute(e, "message")
	case kind == "error" && f.test.Status != Failed:
		f.test.Status, f.test.Message = errored, attribute(e, "message")
		if class := attribute(e, "type"); f.test.Message != "" && class != "" && !strings.HasPrefix(f.test.Message, class) {
			f.test.Message = class + ": " + f.test.Message
		}
	case kind == "skipped" && (f.test.Status == Passed || attribute(e, "type") == "todo"):
		f.test.Status = Skipped
	}
	f.failed = f.failed || f.test != nil && (e.Name.Local == "failure" || e.Name.Local == "error")
	f.open = append(f.open, junitElement{e.Name.Local, attribute(e, "name"), attribute(e, "file")})
}

func (f *junitFile) testOf(e xml.StartElement) *Test {
	t := &Test{Name: attribute(e, "name"), Status: Passed}
	if slices.Contains([]string{"notrun", "skipped", "disabled"}, attribute(e, "status")) { // GoogleTest and CTest
		t.Status = Skipped
	}
	owner, file := attribute(e, "classname"), attribute(e, "file")
	for _, suite := range slices.Backward(f.open) {
		owner, file = cmp.Or(owner, suite.name), cmp.Or(file, suite.file)
	}
	t.ID, t.File = strings.TrimPrefix(owner+"::"+t.Name, "::"), f.locate(file)
	if function, _, found := strings.Cut(t.Name, "["); found && function != "" {
		t.Group = strings.TrimPrefix(owner+"::"+function, "::")
	}
	return t
}

func (f *junitFile) leave(kind string) {
	f.open = f.open[:len(f.open)-1]
	if kind != "testcase" || f.test == nil {
		return
	}
	t := relative(*f.test, f.root)
	if t.Status == errored {
		t.Status = errorStatus(t.Message)
	}
	f.add(t)
	f.test = nil
}

// locate returns the longest end of a path that is a file in the checkout: a report may come from a container.
func (c *collector) locate(file string) string {
	for file = strings.TrimPrefix(path.Clean(file), "/"); file != "" && file != "."; _, file, _ = strings.Cut(file, "/") {
		if info, err := fs.Stat(os.DirFS(c.root), file); err == nil && !info.IsDir() {
			return file
		}
	}
	return ""
}

// boundedTokens keeps the decoder from holding an endless token. It also blanks control
// characters, such as those of colours, which runners write although XML forbids them.
type boundedTokens struct {
	*bufio.Reader
	read int
}

func (b *boundedTokens) ReadByte() (byte, error) {
	if b.read++; b.read > maxText {
		return 0, fmt.Errorf("one tag or text is larger than %d MiB", maxText>>20)
	}
	c, err := b.Reader.ReadByte()
	if c < ' ' && c != '\n' {
		c = ' '
	}
	return c, err
}

func (b *boundedTokens) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		if p[n], err = b.ReadByte(); err == nil {
			n++
		}
	}
	return n, err
}
