package config

import "time"

// Loop steers the way from a story to its pull request.
type Loop struct {
	Max          int      `key:"max" help:"the maximum number of stories that one run works on"`
	Base         string   `key:"base" help:"the branch that pull requests go to (default: develop if there is one, else the default branch)"`
	Remote       string   `key:"remote" help:"the git remote to pull from and push to"`
	BranchPrefix string   `key:"branch-prefix" help:"the text before the story's key in the name of its branch"`
	Prepare      []string `key:"prepare" help:"commands that install dependencies and build; they run after each change of branch and each database restore"`
	Attempts     int      `key:"attempts" help:"how many attempts the agent gets at a slice (the work of one commit) before its task is blocked"`
	MaxBlocked   int      `key:"max-blocked" help:"stop after this many blocked stories in a row"`
	FrontEnd     []string `key:"front-end" help:"path patterns of front-end files; when one changes, the agent that checks the change gets a browser"`
	Lean         bool     `key:"lean" help:"use fewer agent calls, for small or well-specified work: build and check each task without planning it, and review once"`
	PlanOnly     bool     `key:"plan-only" help:"stop before anything is built, and show the plans"`
	NoPR         bool     `key:"no-pr" help:"leave the finished work on a local branch, and open no pull request"`
	NoDeslop     bool     `key:"no-deslop" help:"skip the deslop phase, in which the agent removes needless code and comments after the review"`
	PushBlocked  bool     `key:"push-blocked" help:"push a blocked story's branch and its last attempt"`

	FollowUp       bool `key:"follow-up" help:"before new stories, work through ralph's open pull requests that have a failed check, an unanswered review or a conflict"`
	FollowUpRounds int  `key:"follow-up-rounds" help:"how many times a pull request may be revised before --follow-up leaves it to a person"`
}

func defaultLoop() Loop {
	return Loop{
		Max: 5, Remote: "origin", BranchPrefix: "feature/", Attempts: 3, MaxBlocked: 3, FollowUpRounds: 3,
		FrontEnd: []string{"**/*.{css,scss,sass,less,js,jsx,tsx,vue,twig,theme}", "**/*.libraries.yml", "**/{themes,templates}/**"},
	}
}

// Proofs say what the runner verifies.
type Proofs struct {
	Gate         []string      `key:"gate" help:"your project's checks, such as tests and linters: commands that must all exit 0"`
	Test         []string      `key:"test" help:"the commands that run only the tests; ralph uses them to see that tests fail without the change, and with faults put into it (default: the gate)"`
	GateTimeout  time.Duration `key:"gate-timeout" help:"the time limit of one gate, test or prepare command"`
	Tests        []string      `key:"tests" help:"path patterns of the files that count as tests"`
	TestExempt   []string      `key:"test-exempt" help:"path patterns of files that may change without a new test"`
	TestReport   string        `key:"test-report" help:"the JUnit XML or TAP files that the gate writes, for a test runner that ralph does not recognise"`
	Mutants      int           `key:"mutants" help:"the most small faults (mutants) that ralph puts into a change, to see whether its tests notice; 0 for none"`
	MutationTime time.Duration `key:"mutation-time" help:"the time limit for testing all the mutants of one change; 0 turns mutants off"`
	Protected    []string      `key:"protected" help:"further paths that the agent must not change"`
	Allow        []string      `key:"allow" help:"let one story change protected paths, or add files past the size limit; each as STORY:PATTERN, such as SHOP-12:phpunit.xml"`
}

func defaultProofs() Proofs {
	return Proofs{
		GateTimeout: 30 * time.Minute, Mutants: 8, MutationTime: 5 * time.Minute,
		Tests: []string{
			"**/{test,tests,Tests,__tests__,spec,testdata}/**", "**/*_{test,spec}.*", "**/*.{test,spec}.*",
			"**/test_*.{py,sh}", "**/*{Test,Tests}.{php,java,kt,cs,swift}", "**/*.feature",
		},
		TestExempt: []string{
			"**/*.{css,scss,sass,less,md,rst,po,svg,png,jpg,jpeg,gif,webp,ico,woff,woff2}",
			"**/config/**/*.{yml,yaml,json,toml,xml}", "**/*.{info,libraries}.yml", "docs/**",
		},
	}
}

// Budget bounds the spend.
type Budget struct {
	RunUSD    float64       `key:"budget-usd" help:"the most that one run may spend, in US dollars"`
	StoryUSD  float64       `key:"story-budget-usd" help:"the most that one story may spend over all runs, in US dollars"`
	CallUSD   float64       `key:"call-budget-usd" help:"the most that one agent call may spend, in US dollars"`
	RunTokens int           `key:"budget-tokens" help:"the most tokens that one run may use on models with no known price; required when such a model writes the code"`
	Prices    []string      `key:"prices" help:"model prices in US dollars per million tokens, for agents that report no cost: each as MODEL input=USD cached=USD output=USD"`
	MaxWait   time.Duration `key:"max-wait" help:"the longest that a run waits for the model's usage limit to reset"`
	RetryWait time.Duration `key:"retry-wait" help:"the first wait when the model's service is overloaded; it doubles with each of five retries"`
}

func defaultBudget() Budget {
	return Budget{RunUSD: 100, StoryUSD: 40, CallUSD: 8, MaxWait: 6 * time.Hour, RetryWait: 5 * time.Second}
}
