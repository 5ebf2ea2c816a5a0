package work

import (
	"errors"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// BranchProof is what `ralph prove` found. Its JSON is public.
type BranchProof struct {
	Result BranchResult `json:"result"`
	// Branch is empty when HEAD is detached.
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	// Base is the ref that was asked for, and MergeBase the commit that the change is measured from.
	Base      string `json:"base"`
	MergeBase string `json:"merge_base"`
	Commits   int    `json:"commits"`
	// Type is empty unless one was declared.
	Type SliceType `json:"type,omitempty"`
	// Settings says where the gate comes from.
	Settings string   `json:"settings"`
	Gate     []string `json:"gate"`
	Prepare  []string `json:"prepare,omitempty"`
	// Uncommitted are the changes that were not proven.
	Uncommitted []string `json:"uncommitted,omitempty"`
	// Notes are whole sentences on how the proofs were made.
	Notes  []string `json:"notes,omitempty"`
	Proofs []Proof  `json:"proofs"`
	// FailsOnBase names the gate's commands that fail on the merge base.
	FailsOnBase string `json:"fails_on_base,omitempty"`
	// Logs is the folder with the diff and the commands' whole output.
	Logs string `json:"logs,omitempty"`
}

// BranchResult is how the proofs of a branch came out.
type BranchResult string

// The results.
const (
	Proven         BranchResult = "proven"
	NotProven      BranchResult = "not-proven"
	NothingToProve BranchResult = "nothing-to-prove"
)

// The trailers by which a commit declares something to the proofs.
const (
	ChangedTestTrailer = "Changed-Test"
	CheckOnlyTrailer   = "Check-Only"
	ChangeTypeTrailer  = "Change-Type"
)

const reasonMark = " -- "

// Declaration spells a change as a flag or a trailer takes it. A name that would not be read back as it is stands in quotes.
func (c TestChange) Declaration() string {
	plain := c.Test + reasonMark + "x"
	if read, err := ParseDeclaration(plain); err == nil && read.Test == c.Test && plain == strings.Join(strings.Fields(plain), " ") && utf8.ValidString(plain) &&
		!strings.ContainsFunc(plain, unicode.IsControl) {
		return c.Test + reasonMark + c.Reason
	}
	return strings.ReplaceAll(strconv.Quote(c.Test), " ", `\x20`) + reasonMark + c.Reason
}

// ParseDeclaration reads "TEST -- reason".
func ParseDeclaration(text string) (TestChange, error) {
	// A word joiner is what keeps a forge from acting on a commit's words.
	text = strings.TrimSpace(strings.ReplaceAll(text, "\u2060", ""))
	test, reason, _ := strings.Cut(text, reasonMark)
	test = strings.TrimSpace(test)
	if quoted, err := strconv.QuotedPrefix(text); err == nil && text[0] == '"' {
		if rest, ok := strings.CutPrefix(text[len(quoted):], reasonMark); ok {
			test, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
			reason = rest
		}
	}
	if reason = strings.TrimSpace(reason); test == "" || reason == "" {
		return TestChange{}, errors.New("write it as 'TEST -- reason', where TEST is a test's name or a file's path")
	}
	return TestChange{Test: test, Reason: reason}, nil
}
