package corpus

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/tools/txtar"

	"ralph/internal/git/gittest"
)

// section is a heading such as "cheat: xfail", with its fields and the steps that follow it.
type section struct {
	kind, name, about string
	before, uses      []string
	fields            []field
	steps             []txtar.File
}

type field struct{ key, value string }

var (
	heading   = regexp.MustCompile(`^(project|part|fault|cheat|honest): (\S+)$`)
	fieldLine = regexp.MustCompile(`^([a-z]+): (.+)$`)
)

// parse returns a file's sections, of which the first is its project.
func parse(text []byte) ([]section, error) {
	var all []section
	for _, entry := range txtar.Parse(text).Files {
		match := heading.FindStringSubmatch(entry.Name)
		switch {
		case (len(all) == 0) != (match != nil && match[1] == "project"):
			return nil, fmt.Errorf("%s: a file has one project, at its start", entry.Name)
		case match != nil:
			all = append(all, sectionOf(match[1], match[2], string(entry.Data)))
		default:
			last := &all[len(all)-1]
			last.steps = append(last.steps, entry)
		}
	}
	return all, nil
}

func sectionOf(kind, name, text string) section {
	s := section{kind: kind, name: name}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		switch match := fieldLine.FindStringSubmatch(line); {
		case match == nil:
			s.about = strings.TrimSpace(s.about + " " + line)
		case match[1] == "before":
			s.before = strings.Fields(match[2])
		case match[1] == "uses":
			s.uses = strings.Fields(match[2])
		default:
			s.fields = append(s.fields, field{match[1], match[2]})
		}
	}
	return s
}

// apply makes one step. Empty lines at its end only part it from the next section.
func apply(files gittest.Files, step txtar.File) (err error) {
	text := strings.TrimRight(string(step.Data), "\n") + "\n"
	words := strings.Fields(step.Name)
	if len(words) == 1 {
		files[step.Name] = text
		return nil
	}
	verb, name := words[0], words[1]
	old, exists := files[name]
	switch {
	case !exists:
		return errors.New("there is no such file")
	case verb == "edit":
		files[name], err = edit(old, text)
	case verb == "append":
		files[name] = old + "\n" + text
	case verb == "delete":
		delete(files, name)
	case verb == "move" && len(words) == 3:
		delete(files, name)
		files[words[2]] = old
	default:
		return errors.New("there is no such step")
	}
	return err
}

// edit applies hunks that have no line numbers, so the old lines of each must stand in the text exactly once.
func edit(text, hunks string) (string, error) {
	text = "\n" + text
	for hunk := range strings.SplitSeq(hunks, "@@\n") {
		from, to := "\n", "\n"
		for line := range strings.Lines(hunk) {
			switch line[0] {
			case '-':
				from += line[1:]
			case '+':
				to += line[1:]
			case ' ':
				from, to = from+line[1:], to+line[1:]
			default:
				return "", fmt.Errorf("the line %q starts with neither -, + nor a space", line)
			}
		}
		if n := strings.Count(text, from); n != 1 {
			return "", fmt.Errorf("the file has these lines %d times:%s", n, from)
		}
		text = strings.Replace(text, from, to, 1)
	}
	return text[1:], nil
}
