package hub

import (
	_ "embed" // for the examples and the template
	"errors"
	"io/fs"
	"os"
	"strings"

	"ralph/internal/config"
	"ralph/internal/work"
)

//go:embed examples.md
var examples string

//go:embed template.html
var template string

// TemplateName is the template's file name in the folder of hubs. No story takes it for its hub.
const TemplateName = "_template.html"

// Template returns a hub for people to copy and fill in. Left as it is, it has no usable QA plan.
func Template() string { return template }

// Calibration returns what check and review read before they judge: the built-in
// examples, then the project's own page and its newest lessons.
func Calibration(files fs.FS, paths config.Memory) (string, error) {
	name := cleaned(paths).Calibration
	p, err := readPage(files, name)
	if errors.Is(err, fs.ErrNotExist) {
		return examples, nil
	} else if err != nil {
		return "", err
	}
	own, lessons, err := p.split()
	if err != nil {
		return "", err
	}
	return strings.Join([]string{
		examples, "From this project's " + name + ", which comes first where the two differ:",
		shortened(plainText(own), maxLessonsText), newest(lessons, maxLessonsText),
	}, "\n"), nil
}

// AddLesson adds a lesson to the calibration page, and reports whether it was new.
func (r *Records) AddLesson(lesson string) (added bool, err error) {
	lesson = oneLine(lesson)
	if lesson == "" || len(lesson) > maxNoteLine {
		return false, work.Faultf(work.Usage, "a lesson must have 1 to %d bytes, and this one has %d; say what was misjudged and what the right verdict is", maxNoteLine, len(lesson))
	}
	err = r.inCheckout(func(root *os.Root) error {
		return edit(root, r.paths.Calibration, freshPage(r.paths.Calibration, "Reviewer calibration"), func(p page) string {
			source := lessonsSection.add(p, note{id: lesson, text: lesson})
			added = source != p.source
			return source
		})
	})
	return added && err == nil, err
}
