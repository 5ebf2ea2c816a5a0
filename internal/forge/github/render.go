package github

import (
	_ "embed"
	"fmt"
	"io/fs"
	"math"
	"path"
	"slices"
	"sort"
	"strings"
	"text/template"
	"text/template/parse"

	"ralph/internal/forge/gh"
	"ralph/internal/text/clip"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

//go:embed pull-request.md.tmpl
var builtIn string

const (
	// maxBody is in bytes, and so under GitHub's 65,536 characters however it counts them.
	maxBody        = 65000
	maxTitle       = 250
	maxComment     = 10000
	maxTemplateMiB = 1
	// minChangedRows is how many changed tests are listed however long the rest is.
	minChangedRows = 20

	cutNote = "\n\n_Cut to fit GitHub's limit. `ralph report` shows the rest on the machine that did the work._"
)

// Text is a pull request's title and its Markdown.
type Text struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body"`
}

// Renderer writes pull requests from a template.
type Renderer struct {
	template, builtIn *template.Template
	redact            func(string) string
}

// NewRenderer reads the template called name from files, or takes the built-in one when name is empty.
// It tries the template out, so that a slip shows before a story is paid for. redact may be nil.
func NewRenderer(files fs.FS, name string, redact func(string) string) (*Renderer, error) {
	if redact == nil {
		redact = func(text string) string { return text }
	}
	r := &Renderer{builtIn: template.Must(template.New("built-in").Parse(builtIn)), redact: redact}
	r.template = template.Must(r.builtIn.Clone())
	if name == "" {
		return r, nil
	}
	source, err := textfile.Read(files, path.Clean(name), maxTemplateMiB)
	if err != nil {
		return nil, work.Faultf(work.Usage, "pr.template %s: %w; the file must be committed on the base branch", name, err)
	}
	// It shares the built-in template's sections, to call or to redefine.
	if r.template, err = r.template.New(name).Parse(source); err != nil {
		return nil, work.Faultf(work.Usage, "pr.template: %w", err)
	}
	if parse.IsEmptyTree(r.template.Root) { // a file of nothing but definitions
		r.template = r.template.Lookup("built-in")
	}
	for _, delivery := range sampleDeliveries() {
		if _, err := r.Render(delivery); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// sampleDeliveries are deliveries that between them take both sides of a template's usual conditions.
func sampleDeliveries() []work.Delivery {
	findings := []work.Finding{{Severity: work.High, Text: "text", Task: "A-2"}}
	return []work.Delivery{{
		Story: work.Story{Key: "A-1", Title: "title", Description: "text"}, Draft: true, HubPath: "hub", Calls: 1,
		Built: []work.Built{{
			Task: "A-2", Commit: "0000000", Summary: "text", ByHand: true,
			Proofs:   []work.Proof{{Name: work.ProofGreen, Holds: true, Declared: []work.Declared{{Broken: []string{"test"}, Diff: "text"}}}},
			Evidence: []work.Evidence{{N: 1, Result: work.Inconclusive}},
		}},
		Amendments: []work.Amendment{{Replacement: "text"}},
		Review:     work.Reviewed{Summary: "text", Fixed: findings, Changed: findings, Open: findings, MergeNotes: []string{"text"}, Remarks: []string{"text"}},
		QAPlan:     []work.QARow{{}},
	}, {}}
}

// textLimits say how much of a delivery a rendering may show.
type textLimits struct {
	chars, rows            int // of each text, and of each list
	diffChars, changedRows int
	qaChars, qaRows        int
}

// Render writes the pull request.
func (r *Renderer) Render(d work.Delivery) (Text, error) { return r.render(d, maxBody) }

func (r *Renderer) render(d work.Delivery, room int) (Text, error) {
	closes := closingLines(d)
	body, err := r.fit(r.template, d, room-len(closes))
	title := gh.Unmention(unreference(strings.TrimSuffix(clip.Line(r.redact(d.Story.Key+": "+d.Story.Title)), ":")))
	if closes != "" { // its key is meant as a reference
		title = strings.Replace(title, unreference(d.Story.Key), d.Story.Key, 1)
	}
	return Text{Title: clip.Chars(title, maxTitle), Body: closes + body}, err
}

// revision writes what a revision has added, as sections that go under a heading of its own.
func (r *Renderer) revision(added work.Delivery, room int) (string, error) {
	text, err := r.fit(r.template.Lookup("ralph-revision"), added, room)
	if err != nil { // a user's section of the same name may expect other data than the page
		text, err = r.fit(r.builtIn.Lookup("ralph-revision"), added, room)
	}
	return strings.ReplaceAll("\n"+text, "\n## ", "\n### "), err
}

// fit keeps a text within room bytes. It first loses the ends of diffs and of long texts,
// then the diffs, then the ends of its lists, and only then anything of its QA plan.
func (r *Renderer) fit(t *template.Template, d work.Delivery, room int) (body string, err error) {
	limits := textLimits{maxBody, math.MaxInt, maxBody, math.MaxInt, maxBody, math.MaxInt}
	fits := func() bool {
		body, err = r.body(t, d, limits, false)
		return len(body) <= room
	}
	for _, step := range []struct {
		limit       *int
		least, most int
	}{
		{&limits.diffChars, 1000, maxBody}, {&limits.chars, 200, maxBody}, {&limits.diffChars, 0, 1000}, {&limits.changedRows, minChangedRows, 5000},
		{&limits.rows, 0, 5000}, {&limits.qaChars, 1000, maxBody}, {&limits.qaRows, 0, len(d.QAPlan)},
	} {
		if fits() {
			break
		}
		if *step.limit = step.least; fits() {
			*step.limit = step.least + sort.Search(step.most-step.least, func(n int) bool {
				*step.limit = step.least + n + 1
				return !fits()
			})
		}
	}
	if !fits() { // the template's own text is too long
		body, err = r.body(t, d, limits, true)
		body = strings.ToValidUTF8(body[:min(len(body), max(0, room-len(cutNote)))], "") + cutNote
	}
	return body, err
}

// closingLines have GitHub close the story's issues on the merge. They come first, where no template and no cut can hide them.
// A sub-issue that was built on a branch before a restart stays open, and so does its story.
func closingLines(d work.Delivery) (lines string) {
	keyOf := func(number int) string { return fmt.Sprint(work.GitHubKeyPrefix, number) }
	absent := func(number int) bool {
		key := keyOf(number)
		return key != d.Story.Key && !slices.ContainsFunc(d.Story.Tasks, func(t work.Task) bool { return t.Key == key }) &&
			!slices.ContainsFunc(d.Built, func(b work.Built) bool { return b.Task == key })
	}
	whole := !slices.ContainsFunc(d.Story.Closes, absent)
	for _, number := range d.Story.Closes {
		if !absent(number) && (whole || keyOf(number) != d.Story.Key) {
			lines += fmt.Sprintf("Closes #%d\n", number)
		}
	}
	if lines == "" {
		return ""
	}
	return lines + "\n"
}

// body puts the changed tests before a template's text if that leaves them out, or will lose its end.
func (r *Renderer) body(t *template.Template, d work.Delivery, limits textLimits, losesEnd bool) (string, error) {
	v := pageBuilder{textLimits: limits, redact: r.redact}
	p := v.page(d)
	var changed, rest strings.Builder
	err := t.Execute(&rest, p)
	if err == nil && (!p.showedChanged || losesEnd) {
		err = r.builtIn.ExecuteTemplate(&changed, "changed-tests", p)
	}
	if err != nil {
		return "", work.Faultf(work.Usage, "pr.template: %w", err)
	}
	body := strings.TrimSpace(r.redact(changed.String() + "\n\n" + rest.String()))
	if v.cut {
		body += cutNote
	}
	return body, nil
}

// comment returns text as the body of a comment.
func (r *Renderer) comment(text string) string {
	text = r.redact(text)
	if short := clip.Chars(text, maxComment); short != text {
		return escape(short) + cutNote
	}
	return escape(text)
}
