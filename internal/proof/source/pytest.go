package source

import (
	"bytes"
	"path"
	"regexp"
)

var (
	sectionHeading = regexp.MustCompile(`^(\x{feff})?\[[^,\n]*\]\s*(#.*)?\s*$`)
	pytestHeading  = regexp.MustCompile(`^(\x{feff})?\[\s*tool[.:]pytest\b`)
)

// holdsPytestSettings reports whether a file may have pytest's settings among those of other tools.
func holdsPytestSettings(file string) bool { return among(path.Base(file), "pyproject.toml setup.cfg") }

// splitPytestSettings divides such a file into pytest's sections and the rest.
func splitPytestSettings(text []byte) (pytest, rest []byte) {
	into := &rest
	for line := range bytes.Lines(text) {
		if pytestHeading.Match(line) {
			into = &pytest
		} else if sectionHeading.Match(line) {
			into = &rest
		}
		*into = append(append(*into, bytes.TrimRight(bytes.TrimPrefix(line, []byte(bom)), "\r\n")...), '\n')
	}
	if pytest != nil {
		pytest = append(bytes.TrimSpace(pytest), '\n')
	}
	return pytest, rest
}
