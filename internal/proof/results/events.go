package results

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// An event is a line that a hook in Python, Node or PHP has written.
type event struct {
	// Event is begin, test, unloaded or end. A test with no status has started.
	Event string
	// Runner and Root, which is the checkout as the runner sees it, come with begin.
	Runner, Root string
	Test
}

// errored is a hook's status for a failure that is no assertion's.
const errored Status = "error"

// missingName matches the errors which say only that something does not exist.
var missingName = regexp.MustCompile(strings.Join([]string{
	// Python
	`^(ModuleNotFound|Import|Name)Error\b`, `^AttributeError: (module|type object|<module|<class) `, `^fixture '.*' not found`,
	`^AttributeError: '\w*[A-Z]\w*' object has no attribute`, `^TypeError: .* got an unexpected keyword argument`,
	// JavaScript
	`^ReferenceError: .* is not defined`, `^TypeError: .* is not a (function|constructor)`, `Cannot find (module|package) `,
	`does not provide an export named`, "(Property `.*`|The property \".*\") (does not exist|is not defined)",
	// PHP and Drupal
	`(Class|Interface|Trait|Enum|Class or interface) ["'].*["'] (not found|does not exist)`, `Call to undefined (function|method) `,
	`Undefined (class )?constant `, `Failed opening required `, `cannot be configured because it does not exist`,
	`Unavailable module: `, `non-existent service`, `(plugin|entity type|Route ".*"|[Mm]odule \S+) does not exist`, `due to missing modules`,
	// Rust's doc tests
	`error\[E0(412|422|425|432|433|599)\]`,
}, "|"))

// errorStatus tells Missing from Crashed by an error's text.
func errorStatus(message string) Status {
	if missingName.MatchString(message) && !strings.Contains(message, "'NoneType' object") {
		return Missing
	}
	return Crashed
}

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

func readEvents(c *collector, r io.Reader) error {
	var begin event
	running, ended := map[string]Test{}, false
	err := eachLine(r, func(line []byte) {
		var e event
		if json.Unmarshal(line, &e) != nil {
			return // a process that was killed leaves half a line, and no end
		}
		t := relative(e.Test, begin.Root)
		switch {
		case e.Event == "begin":
			begin = e
			c.start(tidy(e.Runner, maxName))
		case e.Event == "end":
			ended = true
		case e.Event == "unloaded":
			c.unload(t.File)
		case t.ID == "":
		case t.Status == "" && len(running) < maxRunning:
			running[t.ID] = t
		case t.Status == errored || slices.Contains(byWeight, t.Status):
			delete(running, t.ID)
			if t.Status == errored {
				t.Status = errorStatus(t.Message)
			}
			c.add(inCheckout(t))
		}
	})
	for _, id := range slices.Sorted(maps.Keys(running)) {
		t := running[id]
		t.Status, t.Message = Crashed, neverEnded
		c.add(inCheckout(t))
	}
	if !ended && len(running) == 0 {
		c.fail("%s started and never finished", cmp.Or(begin.Runner, "a test runner"))
	}
	return err
}

// relative takes the checkout's place out of a test's texts, since data sets are often named by their files.
func relative(t Test, root string) Test {
	t.Message = colours.ReplaceAllString(t.Message, "")
	for _, text := range []*string{&t.ID, &t.Name, &t.Group, &t.File, &t.Message} {
		if root != "" && root != "/" {
			*text = strings.ReplaceAll(*text, root+"/", "")
		}
		*text = (*text)[:min(len(*text), 8*maxName)]
	}
	return t
}

// inCheckout forgets a file that lies elsewhere.
func inCheckout(t Test) Test {
	if path.IsAbs(t.File) {
		t.File = ""
	}
	return t
}
