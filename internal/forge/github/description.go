package github

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/work"
)

// seal is the hidden line under ralph's part of a pull request's text. By it a checkout with no journal
// knows the pull request, and whether writing that part anew would lose anything.
type seal struct {
	Key    string `json:"key"`
	Branch string `json:"branch"`
	// Lines counts the part's lines that are not blank, and Words is its wordsDigest.
	Lines int    `json:"lines"`
	Words string `json:"words"`
	// Slices counts the commits whose proofs it shows, and Commits is a digest of those.
	Slices  int      `json:"slices"`
	Commits string   `json:"commits"`
	Ticks   []string `json:"ticks,omitempty"`
}

const (
	// sealRoom is what a seal may need beyond the gap between maxBody and GitHub's limit.
	sealRoom = 500
	// leastRoom is the least that is worth writing into.
	leastRoom = 3000

	foldStart = "<!-- ralph:earlier -->\n<details><summary>An earlier version of this text, which holds edits or evidence that the one above lacks</summary>\n\n"
	foldEnd   = "\n\n</details>\n<!-- /ralph:earlier -->"
	foldsLost = "_An earlier version of this text did not fit. Find it under \"edited\", above._"
)

var (
	sealLine = regexp.MustCompile(`(?m)^<!-- ralph:text (\{.*\}) -->[ \t]*$`)
	fold     = regexp.MustCompile(`(?ms)\s*^(<!-- ralph:earlier -->$.*?^<!-- /ralph:earlier -->)`)

	errNoRoom = errors.New("it is too close to GitHub's limit of 65,536 characters")
)

// description is a pull request's text as it stands on GitHub.
type description struct {
	// own is ralph's part. Unless that is intact its start is unknown, and it holds all above the seal, or with no seal everything.
	above, own, below string
	// intact says that people have at most ticked boxes in it.
	intact bool
	seal   seal
	// folds are earlier versions of own, newest first.
	folds []string
}

func readDescription(body string) (d description) {
	body = strings.ReplaceAll(body, "\r\n", "\n") // as GitHub's editor saves it
	for _, m := range fold.FindAllStringSubmatch(body, -1) {
		d.folds = append(d.folds, m[1])
	}
	d.own = fold.ReplaceAllString(body, "")
	m := sealLine.FindStringSubmatchIndex(d.own)
	if m == nil || json.Unmarshal([]byte(d.own[m[2]:m[3]]), &d.seal) != nil {
		return d
	}
	d.own, d.below = d.own[:m[0]], d.own[m[1]:]
	if starts := lineStarts(d.own); d.seal.Lines >= 0 && d.seal.Lines <= len(starts) {
		start := append(starts, len(d.own))[len(starts)-d.seal.Lines]
		if d.intact = wordsDigest(d.own[start:]) == d.seal.Words; d.intact {
			d.above, d.own = d.own[:start], d.own[start:]
		}
	}
	return d
}

// lineStarts returns where the lines begin that are not blank.
func lineStarts(text string) (starts []int) {
	at := 0
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			starts = append(starts, at)
		}
		at += len(line)
	}
	return starts
}

// proven returns the commits of which a delivery has more to say than git does.
func proven(d work.Delivery) (commits []string) {
	for _, b := range d.Built {
		if len(b.Proofs)+len(b.Evidence) > 0 {
			commits = append(commits, b.Commit)
		}
	}
	return commits
}

// coveredBy reports whether a delivery says all that ralph's part does.
func (d description) coveredBy(delivery work.Delivery) bool {
	commits := proven(delivery)
	return d.intact && d.seal.Slices >= 0 && d.seal.Slices <= len(commits) && digest(strings.Join(commits[:d.seal.Slices], " ")) == d.seal.Commits
}

// paragraphs joins those that are not blank.
func paragraphs(parts ...string) string {
	var kept []string
	for _, part := range parts {
		if strings.TrimSpace(part) != "" {
			kept = append(kept, strings.Trim(part, "\n"))
		}
	}
	return strings.Join(kept, "\n\n")
}

// rewrite writes ralph's part anew, with people's ticks and between what they added. An old part that says more is folded away below.
func (r *Renderer) rewrite(old description, d work.Delivery) (Text, error) {
	room := maxBody - sealRoom - len(old.above) - len(old.below) - len(foldsLost)
	if room < leastRoom {
		return Text{}, errNoRoom
	}
	text, err := r.render(d, room)
	if err != nil {
		return text, err
	}
	commits := proven(d)
	sealed, _ := json.Marshal(seal{ // plain values always encode, and > does as \u003e
		Key: d.Story.Key, Branch: d.Branch, Lines: len(lineStarts(text.Body)), Words: wordsDigest(text.Body),
		Slices: len(commits), Commits: digest(strings.Join(commits, " ")), Ticks: ownTicks(text.Body),
	})
	folds := old.folds
	if was := strings.TrimSpace(old.own); was != "" && !old.coveredBy(d) && wordsDigest(was) != wordsDigest(text.Body) {
		lines := slices.DeleteFunc(strings.Split(was, "\n"), func(line string) bool { // the new part says which issues to close
			return slices.ContainsFunc(d.Story.Closes, func(number int) bool { return line == fmt.Sprint("Closes #", number) })
		})
		folds = append([]string{foldStart + paragraphs(strings.Join(lines, "\n")) + foldEnd}, folds...)
	}
	text.Body = paragraphs(old.above, keepTicks(old.own, old.seal.Ticks, text.Body), "<!-- ralph:text "+string(sealed)+" -->", old.below)
	for _, earlier := range folds {
		if len(text.Body)+len(earlier) <= maxBody {
			text.Body = paragraphs(text.Body, earlier)
		} else if !strings.Contains(text.Body, foldsLost) {
			text.Body = paragraphs(text.Body, foldsLost)
		}
	}
	return text, nil
}

// revise rewrites the text where that loses nothing. Otherwise it leaves every line, and adds a section with a pointer at the top.
func (r *Renderer) revise(body string, revision work.Revision) (string, error) {
	if old := readDescription(body); revision.Whole != nil && old.coveredBy(*revision.Whole) {
		text, err := r.rewrite(old, *revision.Whole)
		return text.Body, err
	}
	built := revision.Added.Built
	if len(built) == 0 {
		return body, nil
	}
	name := fmt.Sprintf("Revision up to %.10s", built[len(built)-1].Commit)
	if strings.Contains(body, "## "+name) {
		return body, nil
	}
	pointer := fmt.Sprintf("**ralph has added commits since the text below was written. See \"%s\" at the end.**", name)
	if changed := len(declarations(built)); changed > 0 {
		pointer += fmt.Sprintf(" Existing tests that it changed: %d.", changed)
	}
	room := maxBody - len(body) - len(pointer) - len(name)
	if room < leastRoom {
		return "", errNoRoom
	}
	section, err := r.revision(revision.Added, room)
	return paragraphs(pointer, plainPointer.ReplaceAllString(body, ""), "## "+name, section), err
}

// plainPointer is an earlier pointer that the new one makes needless. One that warns of changed tests stays.
var plainPointer = regexp.MustCompile(`^\*\*ralph has added commits since the text below was written\. See "Revision up to \w+" at the end\.\*\*(?:\r?\n)+`)
