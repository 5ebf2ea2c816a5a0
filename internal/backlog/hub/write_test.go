package hub

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

var hostile = []string{
	"</section><script>alert(1)</script>", noteEnd, "<!--", "## QA Plan\n- /evil → do → pass", "```", "1. a & b", "[x](javascript:1) *y* `z` \\", "--- | ~~ü~~ &amp;",
}

func TestNotesAndAmendmentsComeBackAsTheyWereWritten(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]string{"docs/stories/SHOP-1-a.html": htmlHub, "docs/stories/SHOP-1-a.md": mdHub} {
		repo := gittest.New(t, gittest.Files{name: source})
		records := New(repo.Dir, paths)
		built := work.Entry{
			ID: "1", Task: "SHOP-2", Phase: work.PhaseImplement, Summary: "Added the total", Notes: hostile,
			Amendments: []work.Amendment{{Kind: work.Replaced, Original: "16 forms", Replacement: "12 forms", Reason: "miscounted", Evidence: "ls shows 12"}},
		}
		for _, entry := range []work.Entry{built, {ID: "2", Phase: work.PhaseReview, MergeNotes: []string{"Run updb"}}, built, {ID: "3"}} {
			must(t, records.Write(t.Context(), story, entry))
		}
		brief, err := records.Brief(os.DirFS(repo.Dir), story)
		must(t, err)
		wantAll(t, brief.Notes, "SHOP-2: implement", "Original: 16 forms", "Evidence: ls shows 12", "SHOP-1: review", "For the merge", "Run updb")
		for _, text := range hostile {
			wantAll(t, brief.Notes, "- "+oneLine(text)+"\n")
		}
		if written := repo.Read(name); strings.Count(written, noteEnd) != 2 || strings.Contains(written, "<script") || !reflect.DeepEqual(brief.QAPlan, rows) {
			t.Errorf("got the plan %q from:\n%s", brief.QAPlan, written)
		}
		if status := repo.Git("status", "--porcelain"); strings.TrimSpace(status) != "M "+name {
			t.Errorf("other files changed: %s", status)
		}
	}
}

func TestAnEditChangesNothingOutsideItsSection(t *testing.T) {
	t.Parallel()
	formats := []struct {
		name       string
		noise      []string
		open, next string
	}{
		{"a.html", []string{
			"<p>Größe", "<section><div>x</div></section>", `<!-- <section id="implementation-notes"> -->`, "\n", "  ", "<br/>", "&amp",
			`<script>"</section>"</script>`, `<a title="</section>">`,
		}, "<SECTION class=x ID='Implementation-Notes'>", "</SECTION>"},
		{"a.md", []string{
			"text  \n\n", "```\n## Implementation notes\n## Next\n```\n\n", "### Deeper\n\n", "- a\n  - b\n\n", "\n", "> ## Quoted\n\n",
		}, "## Implementierungsnotizen\n\n", "## Next\n\n"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 600 {
		f := formats[i%2]
		noise := func() (text string) {
			for range random.IntN(6) {
				text += f.noise[random.IntN(len(f.noise))]
			}
			return text
		}
		parts := []string{[]string{"", byteOrderMark}[random.IntN(2)] + noise() + f.open, noise(), f.next + noise()}
		if random.IntN(2) == 0 {
			for j := range parts {
				parts[j] = strings.ReplaceAll(parts[j], "\n", "\r\n")
			}
		}
		n := note{id: fmt.Sprint(i), text: hostile[random.IntN(len(hostile))]}
		before := strings.Join(parts, "")
		after := notesSection.add(page{f.name, before}, n)
		// The note goes above the indentation of the section's end.
		head := strings.TrimRight(parts[0]+parts[1], " ")
		added := strings.TrimSuffix(strings.TrimPrefix(after, head), parts[2])
		if !strings.HasPrefix(after, head) || !strings.HasSuffix(after, parts[2]) || strings.TrimSpace(noteBlock.ReplaceAllString(added, "")) != "" || !strings.Contains(added, n.marker()) {
			t.Fatalf("%q became %q", before, after)
		}
		if strings.Contains(before, "\r\n") && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
			t.Fatalf("mixed line ends in %q", after)
		}
		if again := notesSection.add(page{f.name, after}, n); again != after {
			t.Fatalf("a repeated note changed %q to %q", after, again)
		}
	}
}

func TestNotesFindTheirPlaceInLoosePages(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, above, below string }{
		{"a.html", "<body><p>x\n", "</body>"},
		{"a.html", "<section id=implementation-notes><h2>Notes</h2><p>mine\n", "<section id=qa-plan></section>"},
		{"a.html", "<h2 id=implementation-notes>Notes</h2><p>mine\n", "<h2>Next</h2>"},
		{"a.md", "# T\n\n<section id=\"implementation-notes\">\n\nmine\n", "</section>\n\nrest"},
	} {
		after := notesSection.add(page{c.name, c.above + c.below}, note{id: "1", text: "new"})
		if !strings.HasPrefix(after, c.above) || !strings.HasSuffix(after, c.below) || strings.Count(after, "implementation-notes") != 1 || !strings.Contains(after, "new") {
			t.Errorf("got %q", after)
		}
	}
}

func TestABriefStaysBoundedAndKeepsTheNewest(t *testing.T) {
	t.Parallel()
	var notes strings.Builder
	for i := range 300 {
		notes.WriteString(note{id: fmt.Sprint(i), text: fmt.Sprintf("note %d: %s", i, strings.Repeat("ü", 200))}.render(false))
	}
	source := htmlHub + "<h2>Long</h2>" + strings.Repeat("<p>prose", 10_000) + notes.String()
	repo := gittest.New(t, gittest.Files{"docs/stories/SHOP-1.html": source, paths.Calibration: source})
	brief, err := New(repo.Dir, paths).Brief(os.DirFS(repo.Dir), story)
	must(t, err)
	for _, text := range []string{brief.Notes, brief.Calibration} {
		wantAll(t, text, "note 299:", "older entries left out")
	}
	if size := len(brief.Hub) + len(brief.Notes) + len(brief.Calibration); size > 56_000 || strings.Contains(brief.Notes, "note 0:") {
		t.Errorf("the brief has %d bytes", size)
	}
}

func TestLessonsFollowTheBuiltInExamples(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, want := range []bool{true, false} {
		if added, err := New(dir, paths).AddLesson("A <form> needs\na token"); added != want || err != nil {
			t.Errorf("got %v, %v", added, err)
		}
	}
	if _, err := New(dir, paths).AddLesson(" "); work.KindOf(err) != work.Usage {
		t.Errorf("an empty lesson gave %v", err)
	}
	text, err := Calibration(os.DirFS(dir), paths)
	must(t, err)
	wantAll(t, text, "A model wrote them", "A <form> needs a token")
}

func TestNoWriteLeavesTheCheckout(t *testing.T) {
	t.Parallel()
	repo, outside := gittest.New(t, gittest.Files{"docs/stories/SHOP-1.html": htmlHub}), t.TempDir()
	for _, link := range []string{"docs/refactoring-pool", "docs/agents"} {
		must(t, os.Symlink(outside, filepath.Join(repo.Dir, link)))
	}
	records := New(repo.Dir, paths)
	_, lessonErr := records.AddLesson("x")
	findErr := records.Write(t.Context(), story, work.Entry{ID: "1", Refactorings: []string{"x"}})
	if left, _ := os.ReadDir(outside); lessonErr == nil || findErr == nil || len(left) > 0 {
		t.Errorf("got %v and %v, and %v outside", lessonErr, findErr, left)
	}
}

func TestFiveStoriesThatAddFindsMergeInAnyOrder(t *testing.T) {
	t.Parallel()
	for name, pool := range map[string]string{"no page yet": "", "a page of the project's": "<h1>Pool</h1>\r\n<ul>\r\n<li>old find\r\n</ul>\r\n"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mergeFiveStories(t, pool)
		})
	}
}

func mergeFiveStories(t *testing.T, pool string) {
	keys, files := []string{"SHOP-1", "SHOP-2", "SHOP-3", "SHOP-4", "SHOP-12"}, gittest.Files{}
	for _, key := range keys {
		files["docs/stories/"+key+".html"] = htmlHub
	}
	if pool != "" {
		files[paths.Pool] = pool
	}
	repo := gittest.New(t, files)
	base, records := repo.Git("rev-parse", "HEAD"), New(repo.Dir, paths)
	for _, key := range keys {
		repo.Git("switch", "-qc", key, base)
		for _, id := range []string{"a", "b"} {
			must(t, records.Write(t.Context(), work.Story{Key: key}, work.Entry{ID: id, Summary: "built", Refactorings: []string{key + " found " + id}}))
		}
		repo.Commit(key, nil)
	}
	random := rand.New(rand.NewPCG(3, 4))
	for _, how := range []string{"--no-ff", "--squash"} {
		repo.Git("switch", "-q", "--detach", base)
		for _, i := range random.Perm(len(keys)) {
			repo.Git("merge", "-q", "--no-commit", how, keys[i])
			repo.Git("commit", "-qm", "merge")
		}
	}
	for _, changed := range strings.Fields(repo.Git("diff", "--name-only", base)) {
		if !slices.ContainsFunc(Protected(paths), func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, changed) }) {
			t.Errorf("%s is not protected", changed)
		}
	}
	for _, want := range []int{10, 0} {
		if added, err := records.Collect(); added != want || err != nil {
			t.Errorf("collected %d, %v; want %d", added, err, want)
		}
	}
	finds, err := records.Finds(os.DirFS(repo.Dir))
	must(t, err)
	for _, text := range []string{repo.Read(paths.Pool), strings.Join(finds, "\n")} {
		for _, key := range keys {
			wantAll(t, text, key+" found a", key+" found b")
		}
	}
	wantAll(t, repo.Read(paths.Pool), `<iframe src="./refactoring-pool/"`, strings.TrimPrefix(pool, "<h1>Pool</h1>"))
}
