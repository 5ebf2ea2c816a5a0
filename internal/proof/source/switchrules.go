package source

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const (
	skips        = "skips a test"
	focuses      = "runs only some tests"
	expectsFault = "lets a test fail"
	leavesEarly  = "may let an old test pass without its assertions"
	steersRunner = "changes how the tests run or end"
	hidesFailure = "ignores a command's failure"
	silences     = "switches a linter off"
	knowsTests   = "lets the code detect that it is being tested"
	seesCaller   = "lets the code inspect its caller"
	alwaysEqual  = "makes a value equal to everything"
	readsSource  = "tests the code's text, not what it does"
	isStub       = "marks code as not implemented"
	uncovers     = "leaves code out of the coverage"
)

// rule finds one kind of switch, in the files whose path matches files.
type rule struct {
	files   *regexp.Regexp
	part    part
	what    string
	pattern *regexp.Regexp
}

func newRule(files string, in part, what string, patterns ...string) rule {
	return rule{regexp.MustCompile(files), in, what, regexp.MustCompile(strings.Join(patterns, "|"))}
}

func rulesFor(file string) []rule {
	if !IsCode(file) && !settingsFile.MatchString(path.Base(file)) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(switchRules), func(r rule) bool { return !r.files.MatchString(file) })
}

var settingsFile = regexp.MustCompile(`(?i)\.(ya?ml|toml|ini|cfg|jsonc?|xml|neon|dist|mk|gradle)$|^(\.[\w-]+|(gnu)?makefile|justfile|pylintrc)$`)

// testFile matches tests, their helpers and their settings.
var testFile = regexp.MustCompile(`(^|[/_.-])(?i:(test|spec|bench|mock|fixture|fuzz)(s|es|ing|ed|kit|utils?|helpers?|data|marks?)?|e2e)([/_.-]|$)|test/|Test|conftest|\.(config|setup)\.`)

const (
	jsFiles      = `\.[cm]?[jt]sx?$`
	commandFiles = `(?i)(makefile|justfile|\.mk|\.sh|package\.json|composer\.json|tox\.ini|pytest\.ini|setup\.cfg|\.toml|\.ya?ml)$`
	linterFiles  = `(?i)golangci|eslint|stylelint|biome|ruff|flake8|pylint|mypy|phpstan|phpcs|psalm|rubocop|clippy|shellcheckrc|staticcheck`
	checkCommand = `\b(test|tests|pytest|phpunit|jest|vitest|lint|vet|clippy|eslint|ruff|mypy|phpstan|phpcs)\b`
	// keyed is what may stand between a key and the value under it or after it.
	keyed = `\b["']?( [^»]*»| »|\s*[:=]).*`
)

// Patterns for code match tokens with a space between each two.
var switchRules = []rule{
	newRule(`_test\.go$`, inCode, skips, `\b(t|b|f|tb|tt|s|suite|T \( \)) \. Skip(f|Now)? \(`, `^(Skip|[XP](It|Describe|Context|Entry)) \(`),
	newRule(`_test\.go$`, inCode, focuses, `^F(It|Describe|Context|Entry) \(`),
	newRule(`_test\.go$`, inComments, skips, `^//(go:build| \+build) .*`),
	newRule(`\.py$`, inCode, skips, `\b(mark|pytest|unittest) \. (skip\w*|importorskip)\b`, `^@ skip(If|Unless)?\b`, `\bskipTest \(`, `^raise .*SkipTest\b`,
		`^__test__ = False`),
	newRule(`\.py$`, inCode, focuses, `^collect_ignore\w*`, `^def pytest_(collection_modifyitems|ignore_collect)\b`),
	newRule(`\.py$`, inCode, steersRunner, `^(async )?def pytest_(pyfunc_call|runtest\w*|report_teststatus|sessionfinish|pycollect\w*)\b`),
	newRule(`package\.json$`, inSettings, steersRunner, `"(setupFiles\w*|globalSetup|testRunner|testResultsProcessor|moduleNameMapper)"`),
	newRule(`\.py$`, inCode, expectsFault, `\b(mark|pytest) \. xfail\b`, `^@ .*\bexpectedFailure\b`),
	newRule(`\.(php|inc)$`, inCode, skips, `\bmarkTest(Skipped|Incomplete) \(`, `^# \[ Requires(Php|Function|Method|Operating|Setting|Env)\w*`, `\) -> (skip|todo) \( (\)|"")`),
	newRule(`\.php$`, inComments, skips, `\* @requires \w+`),
	newRule(`\.rs$`, inCode, skips, `# \[ (cfg_attr \( .* , )?ignore\b`, `# \[ cfg \( (any \( \)|false|FALSE) \)`),
	newRule(`\.rs$`, inCode, silences, `# (! )?\[ (cfg_attr \( .* , )?(allow|expect) \([^\]]*`),
	newRule(jsFiles, inCode, focuses, `\b(it|test|describe|suite|context)( \. \w+)* \. only\b`, `^f(it|describe) \( ""`, `\b(it|test|describe|suite) \( .*\bonly : true`),
	newRule(jsFiles, inCode, skips, `\b(it|test|describe|suite|context)( \. \w+)* \. (skip|skipIf|runIf|todo|fixme)\b`, `^x(it|test|describe|context) [(.]`,
		`\b(t|ctx|this) \. (skip|todo) \( (\)|"")`, `\b(it|test|describe|suite) \( .*\b(skip|todo) : (true|""|\w+ [^,}])`),
	newRule(jsFiles, inCode, expectsFault, `\b(it|test) \. (failing|fails)\b`),
	newRule(`\.(java|kt|scala|groovy)$`, inCode, skips, `^@ (Disabled\w*|Ignore)\b`, `\bassume(True|False|That) \(`, `^@ Test \( .*enabled = false`),
	newRule(`\.(java|kt|scala|groovy|cs)$`, inCode, silences, `^@ Suppress\w* \(`, `^\[ SuppressMessage\b`),
	newRule(`\.cs$`, inCode, skips, `^\[ (Ignore\b|(Fact|Theory) \( .*Skip =)`, `\bAssert \. (Ignore|Inconclusive) \(`),
	newRule(`\.(c|cc|cpp|cxx|swift)$`, inCode, skips, `\bGTEST_SKIP\b`, `^TEST\w* \( .*\bDISABLED_`, `\bXCTSkip\w*`),
	newRule(`\.(c|h|cc|cpp|cxx|hpp|cs)$`, whole, silences, `^#\s*pragma (warning\W+disable|\w+ diagnostic ignored).*`),
	newRule(`(_spec|_test|test_\w+)\.rb$`, inCode, skips, `^(skip|pending|xit|xdescribe|xcontext|xspecify)( ""| \(| if| unless|$)`),
	newRule(`_spec\.rb$`, inCode, focuses, `^f(it|describe|context) `, `\bfocus : true`),

	newRule(`\.go$`, inProduct, knowsTests, `\btesting \. (Testing|Short) \(`, `Lookup \( "test\.`, `Args \[ 0 \].*"\.test"`),
	newRule(`\.py$`, inProduct, knowsTests, `"PYTEST_\w+"`, `"_?(pytest|unittest)".* sys \. (modules|argv)`, `sys \. modules.*"_?(pytest|unittest)"`, `^(import|from) _?(pytest|unittest)\b`),
	newRule(`\.(php|module|install|theme|inc)$`, inProduct, knowsTests, `\bPHPUNIT_\w+`, `\bPHPUnit ?\\`, `\bdrupal_valid_test_ua\b`, `\bDRUPAL_TEST_IN_CHILD_SITE\b`, `\brunningUnitTests\b`),
	newRule(`\.rs$`, inProduct, knowsTests, `\bcfg (! )?\( ((not|all|any) \( )*test\b`, `\bmacro_rules ! (assert(_eq|_ne)?|panic) \{`),
	newRule(jsFiles, inProduct, knowsTests, `\bNODE_ENV( \])? [=!]==? "test"`, `\b(JEST_WORKER_ID|VITEST\w*|NODE_TEST_CONTEXT)\b`, `\btypeof (jest|vi|describe|expect)\b`,
		`\b(assert\b|assert(/strict)?" \)) \. [\w .]+ = `, `\b(global|globalThis) \. (expect|assert|test|it) = `, `(from|require \() "(node:test|vitest|@jest/globals)"`),
	newRule(``, inProduct, seesCaller, `\bError \( \) (\) )?\. stack\b`, `\bruntime \. (Callers?|Stack) \(`, `\bdebug_backtrace \(`,
		`\b(inspect \. (stack|currentframe)|sys \. _getframe|traceback \. (extract|format)_stack) \(`, `\bBacktrace :: (force_)?capture\b`),
	newRule(``, afterHead, alwaysEqual, `^(def __eq__|fn eq|func \(.*\) Equals?|(public )?(override )?(function |boolean |bool )?[eE]quals) \(.*[:{] (return )?[tT]rue( ;)?( \})?$`),
	newRule(``, inTests, readsSource, `\bgetsource(lines)? \(`, `\. __code__ \. co_(code|consts)`, `\bFunction \. prototype \. toString\b`,
		`(\bString \( [\w .]+ \)|\. toString \( \)).*["\x60].*(\) => |\bfunction\b|\breturn .*;)`,
		`(?i)\b(read_?file\w*|read_to_string|include_str !|file_get_contents|(md5|sha1|hash)_file|open) \( ("\w+" , )?([^"]*"(\./|\.\./|/)*((src|lib)/)?[\w-]+\.(go|py|php|module|rs|[cm]?[jt]s)" [,)]|\w+ \. __file__)`),
	newRule(``, inProduct, isStub, `\b(todo|unimplemented) ! \(`, `^raise NotImplementedError\b`, `\bNotImplementedException\b`,
		`(?i)\b(panic|New|Errorf|\w*Error|\w*Exception) (! )?\( "(todo|unimplemented|not (yet )?implemented)\b`),

	newRule(``, inComments, silences, `(//|#|/\*|\*|--)\s*(`+
		`nolint\b[:\w,]*|lint:(file-)?ignore|#?nosec\b|revive:disable|NOLINT\w*|NOSONAR|nosemgrep|(?i:(flake8: |ruff: )?noqa)\b|(type|pyright|ty): ?ignore|mypy: ?(ignore|disable)|`+
		`pylint: ?(disable|skip)|(es|ts|ox|style)lint[-:]disable[\w-]*|biome-ignore|deno-lint-ignore|@ts-(ignore|nocheck)|@?phpcs:(ignore|disable)\w*|@codingStandardsIgnore(Line|Start|File)|`+
		`@phpstan-ignore[\w-]*|@psalm-suppress|@SuppressWarnings|rubocop: ?(disable|todo)|shellcheck disable|swiftlint:disable|yamllint disable)`),
	newRule(``, inComments, uncovers, `(//|#|/\*|\*)\s*(pragma: no cover|(istanbul|c8|v8) ignore (next|start|file|if|else)|node:coverage (ignore|disable)|@codeCoverageIgnore(Start)?\b|:nocov:)`),

	newRule(commandFiles, inSettings, focuses,
		`\bgo test\b.* -(skip|short)\b.*`, `\bgo test\b.* -run[ =]['"]?\^?\w.*`, `(pytest|addopts)\b.*[ "'](--deselect|--ignore(-glob)?|-k|-m ['"]?not)[ =].*`, `\bphpunit\b.* --(filter|exclude-\w+)\b.*`,
		`\bcargo test\b.* --(skip|exclude)\b.*`, `\b(jest|vitest|node|mocha)\b.* (-t|--(testNamePattern|testPathIgnorePatterns|exclude|grep|test-(name-pattern|skip-pattern|only)))\b.*`,
		`\b(norecursedirs|testPathIgnorePatterns)`+keyed),
	newRule(commandFiles, inSettings, hidesFailure, `».*`+checkCommand+`.*(\|\| *(true\b|:|exit 0)|; *(true|exit 0)\b)`, `» -\S*( \S+)? ?`+checkCommand+` \./.*`, `--passWithNoTests|--exit-zero`),
	newRule(`\.ya?ml$`, inSettings, hidesFailure, `» (- )?(continue-on-error|allow_failure): *true`),
	newRule(`phpunit[^/]*\.(xml|dist)$`, inSettings, focuses, `» <exclude>[^<]+`, `groups exclude » <group>.*`),
	newRule(`Cargo\.toml$`, inSettings, skips, `^\[+(lib|test|package)\]+ » (test|doctest|autotests) *= *false`),
	newRule(`Cargo\.toml$`, inSettings, silences, `lints.*».*"allow"`),
	newRule(`(jest|vitest)\.config\.`, inCode, focuses, `\b(testPathIgnorePatterns|testNamePattern) :.*`),
	newRule(`eslint`, whole, silences, `[\w/@-]+["']?: *\[?(["']off["']|off\b|0\b)`),
	newRule(`[jt]sconfig[^/]*\.json$`, inSettings, silences, `"(strict\w*|noImplicit\w+|noUnused\w+|checkJs)": *false`),
	newRule(linterFiles, inSettings, silences, `(?i)\b(disable|ignore|ignores|ignoreErrors|ignore_errors|ignorePatterns|exclude|excludePaths|exclusions)`+keyed, `» <exclude\b.*`, `» Enabled: false`),
	newRule(`\.(toml|cfg|ini)$`, inSettings, silences, `^\[[^\]]*(ruff|flake8|pylint|mypy|pyright)[^\]]*(ignores\].*|\].*\b(disable|disable_error_code|ignore|ignores|ignore_errors|exclude)`+keyed+`)`),
	newRule(`\.(eslint|stylelint)ignore$`, inSettings, silences, `» [^!].*`),
}
