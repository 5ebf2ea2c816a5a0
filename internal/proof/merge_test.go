package proof_test

import (
	"strings"
	"testing"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
	"ralph/internal/proof"
	"ralph/internal/work"
)

// diverge makes two sides with shell commands, and checks their merge out as git left it.
func (r *rig) diverge(ours, theirs string) git.Merge {
	r.t.Helper()
	var sides []string
	for _, edit := range []string{ours, theirs} {
		r.repo.Git("-c", "alias.edit=!git switch -q --detach develop; "+edit+"\ngit add -A; git commit -qm Side", "edit")
		sides = append(sides, r.repo.Git("rev-parse", "HEAD"))
	}
	merge, err := r.repo.Merge(sides[0], sides[1])
	if err != nil || len(merge.Conflicts) == 0 {
		r.t.Fatalf("no conflict: %v", err)
	}
	r.repo.Git("switch", "--quiet", "--detach", r.repo.Git("commit-tree", "-m", "Merge", "-p", sides[0], "-p", sides[1], merge.Tree))
	return merge
}

func TestProofsOfAMerge(t *testing.T) {
	t.Parallel()
	const (
		near      = `printf 'def near():\n    return 3\n' >> src/shop.py; echo 'test_near near 3' >> tests/test_shop.py; `
		far       = `printf 'def far():\n    return 8\n' >> src/shop.py; echo 'test_far far 8' >> tests/test_shop.py; `
		both      = `git checkout -q develop -- .; ` + near + far
		ours      = `git checkout -q HEAD^1 -- .; `
		noFee     = `git rm -q tests/test_fee.py; sed -i.bak 's/def fee/def gone/' src/shop.py; rm src/*.bak; `
		moreFees  = `echo 'test_more total 5' >> tests/test_fee.py; `
		keepsBoth = `sed -i.bak '/^[<|=>]/d' src/shop.py tests/test_shop.py; rm */*.bak; `
	)
	for name, c := range map[string]struct {
		ours, theirs, edit string
		declared           []string
		fails              work.ProofName
		says               string
	}{
		"both sides kept":     {ours: near, theirs: far, edit: both, says: "the lines that each side changed are kept"},
		"markers left":        {ours: near, theirs: far, edit: "true", fails: work.ProofMerge, says: "contains conflict markers"},
		"one marker left":     {ours: near, theirs: far, edit: both + "echo ======= >> src/shop.py", fails: work.ProofMerge, says: "contains conflict markers"},
		"one side only":       {ours: near, theirs: far, edit: ours, fails: work.ProofMerge, says: "lacks 2 lines that the base branch added"},
		"a clean file undone": {ours: near, theirs: far + "echo news > NEWS", edit: both + "rm NEWS", fails: work.ProofMerge, says: "In NEWS"},
		"one side only, with a comment": {
			ours: near, theirs: far, edit: ours + "echo '# merged' | tee -a src/shop.py >> tests/test_shop.py", fails: work.ProofMerge, says: "was dropped",
		},
		"two headings joined": {ours: "echo '# Tea' > NEWS.md", theirs: "echo '# Shop' > NEWS.md", edit: "echo '# Tea shop' > NEWS.md", says: "left-out"},
		"one side only, with the reason for its code alone": {
			ours: near, theirs: far, edit: ours + "echo 'test_other total 5' >> tests/test_shop.py", declared: []string{"src/shop.py"}, fails: work.ProofKeptTests, says: "test_far",
		},
		"the branch's test bent to fit": {
			ours: near, theirs: far, edit: both + `sed -i.bak 's/3$/4/' src/shop.py tests/test_shop.py; rm */*.bak`, fails: work.ProofKeptTests, says: "as written on the story's branch",
		},
		"one side only, declared":             {ours: near, theirs: far, edit: ours, declared: []string{"src/shop.py", "test_far"}, says: "left-out"},
		"a test that the base changed":        {ours: near, theirs: far + newFee, edit: "git checkout -q HEAD^2 -- .; " + near},
		"a test that the base took away":      {ours: near, theirs: far + noFee, edit: keepsBoth},
		"a deleted file that is kept":         {ours: moreFees, theirs: "git rm -q tests/test_fee.py", edit: "true", fails: work.ProofMerge, says: "that the base branch removed"},
		"a deleted file whose change moves":   {ours: moreFees, theirs: noFee, edit: "rm tests/test_fee.py; echo 'test_more total 5' > tests/test_more.py"},
		"a file that both sides renamed":      {ours: "git mv src/shop.py src/a.py", theirs: "git mv src/shop.py src/b.py", edit: "rm src/a.py"},
		"a file that is left in git's place":  {ours: "echo a > docs", theirs: "mkdir docs; echo b > docs/b", edit: "true", fails: work.ProofMerge, says: "a leftover file"},
		"a protected path that the base made": {ours: near, theirs: far + "echo rules > AGENTS.md", edit: keepsBoth},
		"the agent edits that path":           {ours: near, theirs: far + "echo rules > AGENTS.md", edit: keepsBoth + "echo more >> AGENTS.md", fails: work.ProofProtected},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, subject := toyRig(t), declaring(c.declared...)
			merge := r.diverge(c.ours, c.theirs)
			subject.Type, subject.Merge = work.Chore, &merge
			r.prove(c.edit, subject).want(c.fails, c.says)
		})
	}
}

func TestMarkersAreToldFromAFilesOwnLines(t *testing.T) {
	t.Parallel()
	const (
		ours, theirs = "echo ours >> a.md", "echo theirs >> a.md"
		keepsMiddle  = `sed -i.bak '/^[<|>]/d' a.md; rm a.md.bak`
		heading      = `printf 'More\n=======\n' >> a.md; `
	)
	for name, c := range map[string]struct {
		attributes, ours, theirs, edit string
		fails                          work.ProofName
	}{
		"a marker below a heading":       {"", ours, theirs, keepsMiddle, work.ProofMerge},
		"a longer marker":                {"a.md conflict-marker-size=32", ours, theirs, keepsMiddle, work.ProofMerge},
		"a heading from each side":       {"", heading + ours, heading + theirs, "git checkout -q HEAD^1 a.md; " + heading + theirs, ""},
		"a heading in a file that moves": {"", `printf 'Docs\n=======\n' > docs`, "mkdir docs; echo b > docs/b", "mv docs~* docs.md", ""},
		"a side dropped with the BOM":    {"", `printf '\357\273\277ours\n' > b`, `printf '\357\273\277theirs\n' > b`, "echo ours > b", work.ProofMerge},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, gittest.Files{"a.md": "Title\n=======\n", ".gitattributes": c.attributes + "\n"}, "true")
			merge := r.diverge(c.ours, c.theirs)
			r.prove(c.edit, proof.Subject{Merge: &merge}).want(c.fails)
		})
	}
}

func TestAMergeDriverMayPrint(t *testing.T) {
	t.Parallel()
	r := newRig(t, gittest.Files{"lock": "1\n", ".gitattributes": "lock merge=chatty\n"})
	r.repo.Git("config", "merge.chatty.driver", "echo merging; printf done; exit 1")
	if merge := r.diverge("echo 2 > lock", "echo 3 > lock"); r.repo.Git("show", merge.Tree+":lock") != "2" {
		t.Errorf("the merge is %+v", merge)
	}
}

func TestAMergeKeepsTheScriptsOfAManifestInConflict(t *testing.T) {
	t.Parallel()
	manifest := func(version, test string) string {
		return `printf '{\n"version": "` + version + `",\n"scripts": {"test": "` + test + `"}\n}\n' > package.json`
	}
	r := newRig(t, gittest.Files{"package.json": "{\n\"version\": \"1\",\n\"scripts\": {\"test\": \"check\"}\n}\n"}, "npm test")
	merge := r.diverge(manifest("2", "check"), manifest("3", "check"))
	r.prove(manifest("4", "true"), proof.Subject{Merge: &merge}).want(work.ProofProtected, "existing scripts in package.json changed")
}

func TestSomeConflictsAreForAPerson(t *testing.T) {
	t.Parallel()
	for want, sides := range map[string][2]string{
		"these are in conflict: AGENTS.md": {"echo a > AGENTS.md", "echo b > AGENTS.md"},
		"logo.png is not between text":     {`printf 'a\0' > logo.png`, `printf 'b\0' > logo.png`},
		"link is not between text":         {"ln -s a link", "ln -s b link"},
	} {
		r := newRig(t, gittest.Files{"a": "a\n"})
		if why, err := proof.ForPerson(&r.prover, "SHOP-1", r.diverge(sides[0], sides[1])); err != nil || !strings.Contains(why, want) {
			t.Errorf("got %q, %v; want %q", why, err, want)
		}
	}
}
