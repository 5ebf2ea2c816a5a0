package work

// ProofName names one of the runner's proofs.
type ProofName string

// The proofs.
const (
	ProofChange    ProofName = "change"
	ProofProtected ProofName = "protected-paths"
	ProofKeptTests ProofName = "kept-tests"
	ProofGreen     ProofName = "green"
	ProofRed       ProofName = "red"
	ProofMutants   ProofName = "mutants"
	// ProofMerge is made only where conflicts with the base were resolved.
	ProofMerge ProofName = "merge"
)

// Proof is the outcome of one proof on one tree.
type Proof struct {
	Name  ProofName `json:"name"`
	Holds bool      `json:"holds"`
	// Excused says that it holds only because it was not made. Note says why.
	Excused bool `json:"excused,omitempty"`
	// Found says in a few words what a proof that holds has established.
	Found string `json:"found,omitempty"`
	// Note says why it failed, or what a reviewer should know although it holds: an excuse, a flake.
	Note string `json:"note,omitempty"`
	// Paths are the files that Note speaks of.
	Paths []string `json:"paths,omitempty"`
	// Tests are some of the tests that Found or Note speaks of.
	Tests []string `json:"tests,omitempty"`
	// Shown is what check and whoever merges should look at. It refuses nothing.
	Shown []Remark `json:"shown,omitempty"`
	// Declared are the changes to old tests that the author has declared.
	Declared []Declared `json:"declared,omitempty"`
	// Runs counts how often the tests or the gate ran for it.
	Runs int `json:"runs,omitempty"`
	// Log is the end of the command's output.
	Log string `json:"log,omitempty"`
}

// Remark is something that a proof saw and let through. Text is a whole sentence, which names its test or its line.
type Remark struct {
	Kind RemarkKind `json:"kind"`
	Text string     `json:"text"`
}

// RemarkKind sorts the remarks.
type RemarkKind string

// The kinds of remark.
const (
	RemarkExitCodes RemarkKind = "exit-codes" // there were no results for each test
	RemarkVanished  RemarkKind = "vanished"   // a test is gone
	RemarkSkipped   RemarkKind = "skipped"    // a test is skipped now
	RemarkRewritten RemarkKind = "rewritten"  // an old test file lost lines
	RemarkFailing   RemarkKind = "failing"    // a test fails on the base too, and the gate lets it
	RemarkWeakRed   RemarkKind = "weak-red"   // no test failed by its own verdict without the change
	RemarkSurvivor  RemarkKind = "survivor"   // a mutant that no test noticed
	RemarkSwitchOff RemarkKind = "switch-off" // an added line switches a test or a linter off
	RemarkProtected RemarkKind = "protected"  // a protected path changed, outside a run
	RemarkLeftOut   RemarkKind = "left-out"   // a merge lacks something that one side changed
)

// TestChange declares that an old test has to change, since the behaviour does.
type TestChange struct {
	// Test is a test's name, or the path of a test file or a fixture.
	Test      string `json:"test" jsonschema:"The test's name, or the path of its file or fixture."`
	Criterion int    `json:"criterion" jsonschema:"The number of one of this slice's criteria."` // from 1; 0 outside a run
	Reason    string `json:"reason"`
}

// Declared is a TestChange with what the runner found.
type Declared struct {
	TestChange
	// Broken are some of the old tests that it excuses. With none, the declaration was not needed.
	Broken []string `json:"broken,omitempty"`
	// Diff is the start of the change to the files that hold the test. A file's diff is given once.
	Diff string `json:"diff,omitempty"`
}

// SeenTest is a test that check named for a criterion, with what the runner saw of it.
type SeenTest struct {
	Test string  `json:"test"`
	Seen Showing `json:"seen"`
}

// Showing is what a test shows of a change.
type Showing string

// What a test can show. All but the last passed with the change.
const (
	FailedBefore   Showing = "failed-before"   // it failed twice without the change
	UnloadedBefore Showing = "unloaded-before" // without the change it did not build, load or run
	PassesNow      Showing = "passes"          // it passed without the change too, or was not tried so
	NotSeen        Showing = "not-seen"        // the runner did not see it pass
)
