package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"ralph/internal/text/clip"
	"ralph/internal/work"
)

// proofsPage is what `ralph prove` says, whatever the layout. All of its text may be a user's.
type proofsPage struct {
	heading, verdict string
	facts            []string
	rows             [][3]string
	sections         []proofsSection
}

type proofsSection struct {
	title string
	items []string
	// output is a command's, or a diff. advice is what to do next, and commands are ways to do it.
	output, advice string
	commands       []string
}

// maxNamed is how many tests, paths or remarks of one kind are shown. The JSON has all that the proofs name.
const maxNamed = 20

var proofTitles = []struct {
	name  work.ProofName
	title string
}{{work.ProofGreen, "Gate"}, {work.ProofKeptTests, "Kept tests"}, {work.ProofRed, "Red"}, {work.ProofMutants, "Mutants"}, {work.ProofProtected, "Protected paths"}}

func newProofsPage(r work.BranchProof) proofsPage {
	subject := cmp.Or(r.Branch, short(r.Commit))
	if r.Result == work.NothingToProve {
		return proofsPage{verdict: nothingToProve(r, subject)}
	}
	page := proofsPage{
		heading: fmt.Sprintf("%s against %s: %s since %s", subject, r.Base, count(r.Commits, "commit", "commits"), short(r.MergeBase)),
		facts:   []string{"Gate (" + r.Settings + "): " + strings.Join(r.Gate, "; ")},
	}
	if r.Type != "" {
		page.heading += ", declared as " + string(r.Type)
	}
	if len(r.Prepare) > 0 {
		page.facts = append(page.facts, "Prepare: "+strings.Join(r.Prepare, "; "))
	}
	if r.FailsOnBase != "" {
		page.facts = append(page.facts, "Fails on the base: "+r.FailsOnBase)
	}
	page.facts = append(page.facts, r.Notes...)
	var failed, excused, shown []string
	var declared []proofsSection
	for _, known := range proofTitles {
		at := slices.IndexFunc(r.Proofs, func(p work.Proof) bool { return p.Name == known.name })
		if at < 0 {
			var why string
			if known.name == work.ProofRed && r.Result == work.Proven && r.Type != "" {
				why = "a change of the type " + string(r.Type) + " needs no failing test"
			}
			page.rows = append(page.rows, [3]string{known.title, "not run", why})
			continue
		}
		p, state := r.Proofs[at], "holds"
		switch {
		case !p.Holds:
			state, failed = "FAILS", append(failed, strings.ToLower(known.title))
			page.sections = append(page.sections, failure(known.title, p, r))
		case p.Standing() == work.Excused:
			state, excused = "excused", append(excused, strings.ToLower(known.title))
		}
		says := join("; ", p.Found, p.Reason())
		if named := slices.Concat(p.Tests, p.Paths); p.Holds && len(named) > 0 {
			says = join(": ", says, clip.List(named, 3))
		}
		page.rows = append(page.rows, [3]string{known.title, state, says})
		for _, remark := range p.Shown {
			shown = append(shown, remark.Text)
		}
		for _, d := range p.Declared {
			declared = append(declared, declaration(d))
		}
	}
	page.sections = append(page.sections, declared...)
	if len(shown) > 0 {
		page.sections = append(page.sections, proofsSection{title: "Worth a look, though no proof fails because of it", items: listed(shown)})
	}
	page.verdict = verdict(r, failed, excused)
	return page
}

func nothingToProve(r work.BranchProof, subject string) string {
	switch {
	case r.Commits > 0:
		return fmt.Sprintf("Nothing to prove: taken together, the commits of %s change no file compared with %s.", subject, r.Base)
	case r.Branch != "" && (r.Base == r.Branch || strings.HasSuffix(r.Base, "/"+r.Branch)):
		return fmt.Sprintf("Nothing to prove: %s is the base itself. Switch to a branch, or name an earlier commit, as in `--base HEAD~1`.", subject)
	}
	return fmt.Sprintf("Nothing to prove: %s has no commit that %s lacks.", subject, r.Base)
}

func verdict(r work.BranchProof, failed, excused []string) string {
	text := "Proven."
	if len(failed) > 0 {
		text = "Not proven. What fails: " + strings.Join(failed, ", ") + "."
	} else if len(excused) > 0 {
		text = "Proven, with " + strings.Join(excused, " and ") + " excused."
	}
	if len(r.Uncommitted) > 0 {
		text += fmt.Sprintf(" This result is for the commit %s only: your uncommitted changes were NOT proven (%s).", short(r.Commit), clip.List(r.Uncommitted, 5))
	}
	return text
}

const eitherWay = " with a flag, or with a commit trailer, which CI reads too:"

func failure(title string, p work.Proof, r work.BranchProof) proofsSection {
	s := proofsSection{title: title + " fails", items: listed(slices.Concat(p.Tests, p.Paths)), output: lastLines(p.Log)}
	declare := func(flag, trailer string, values ...string) {
		flags, trailers := []string{}, []string{"git", "commit", "--allow-empty", "-m", "Declare to the proofs"}
		for _, value := range values {
			flags, trailers = append(flags, flag, Plain(value)), append(trailers, "--trailer", trailer+": "+Plain(value))
		}
		s.commands = append(s.commands, shellescape.QuoteCommand(flags), shellescape.QuoteCommand(trailers))
	}
	switch p.Name {
	case work.ProofKeptTests, work.ProofProtected:
		names := p.Tests
		if len(names) == 0 || len(names) > 3 && len(p.Paths) > 0 {
			names = p.Paths
		}
		var values []string
		for _, name := range names {
			values = append(values, work.TestChange{Test: name, Reason: "REASON"}.Declaration())
		}
		if s.advice = "Fix or undo that part of the change."; len(values) > 0 {
			s.advice += " If the change is intended, declare it" + eitherWay
			declare("--changed-test", work.ChangedTestTrailer, values...)
		}
	case work.ProofRed:
		s.advice = "Add a test that fails without the change. If no behaviour changes, or no test can show it, declare that" + eitherWay
		declare("--type", work.ChangeTypeTrailer, string(work.Refactor))
		declare("--check-only", work.CheckOnlyTrailer, "REASON")
	case work.ProofMutants:
		s.advice = "Add a test that notices such a fault. If no test can, declare why" + eitherWay
		declare("--check-only", work.CheckOnlyTrailer, "REASON")
	default:
		s.advice = "The gate passes on the base. Make it pass on the branch, and commit that."
		if r.FailsOnBase != "" {
			s.advice = fmt.Sprintf("The gate fails on the base (%s) too, so the cause may not be this branch. "+
				"Fix the base first, or name the right commands with `--gate` and `--prepare`.", short(r.MergeBase))
		}
	}
	return s
}

func declaration(d work.Declared) proofsSection {
	s := proofsSection{title: "Declared: " + d.Test, items: []string{"Reason: " + d.Reason}, output: d.Diff}
	if len(d.Broken) > 0 {
		s.items = append(s.items, "Old tests that may fail because of this declaration: "+clip.List(d.Broken, maxNamed))
	} else {
		s.items = append(s.items, "No old test needed this declaration.")
	}
	return s
}

func listed(items []string) []string {
	if len(items) <= maxNamed {
		return items
	}
	return append(items[:maxNamed:maxNamed], fmt.Sprintf("and %d more", len(items)-maxNamed))
}

func lastLines(log string) string {
	lines := strings.Split(strings.TrimSpace(log), "\n")
	return strings.Join(lines[max(0, len(lines)-maxOutput):], "\n")
}
