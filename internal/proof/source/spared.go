package source

import (
	"regexp"
	"slices"
	"strings"
)

// These patterns match tokens with a space between each two.
var (
	// harmful calls delete, move or overwrite files, run commands or end processes.
	harmful = regexp.MustCompile(`\b(RemoveAll|remove_dir\w*|remove_file|rmtree|removedirs|rmdir\w*|unlink\w*|rmSync|rimraf|rm_rf?|deleteRecursive\w*|` +
		`renameSync|[cC]h(mod|own)\w*|[kK]ill|killpg|posix_kill|shell_exec|passthru|proc_open|[pP]open|spawnSync|exec(Sync|File\w*|v\w*|l\w*)|ProcessBuilder) \(|` +
		`\b(os|fs|fsp|shutil|syscall|unix|File|Files|FileUtils|Directory) (\.|::) (?i:remove|rename|replace|move|rm|delete\w*|truncate|system|exec\w*|StartProcess)\b|` +
		`\b(exec \. Command|subprocess \.|(child_process|childProcess|cp) \.|Command :: new|new Process\b|Process \. Start|getRuntime \()|` +
		`(^|[^.>:] )(exec|execa|system|spawn|rm|rename) \(`)
	// container opens a group of functions.
	container = regexp.MustCompile(`^(\w+ )*(class|impl|mod|namespace|module|trait|object|extension)\b`)
	// declaration holds only imports, types, annotations or tests for the platform, and so does all under it.
	declaration = regexp.MustCompile(`^(pub (\( \w+ \) )?|export |typedef )*(import|package|using|use|extern crate|declare|interface|struct|enum|type) [^=.:]|` +
		`^(import\b|from .* import\b|export [{*].* from |(require|include)(_once|_relative)?\b|# (! )?\[|__(all|slots|author)__ )|` +
		`^(if|elif) .*\b(TYPE_CHECKING|__name__|version_info|sys \. platform|GOOS|PHP_VERSION_ID|PHP_OS\w*|process \. platform|cfg !)`)
	// typed is a row whose signs and literals belong to types or annotations. What stands under it may be code.
	typed = regexp.MustCompile(`^(pub (\( \w+ \) )?|unsafe |export |default |abstract )*(impl|trait|where|class|template|namespace)\b|^@ |` +
		`\b(require|TypeVar|NewType) \(|\bTypeAlias\b|^(func \( .* \) Error|func main|fn main) \(`)
	// elsewhere marks a Rust item that is built only for a platform which the tests are unlikely to run on.
	elsewhere = regexp.MustCompile(`^# \[ cfg \( (all \( )?(windows|target_\w+|not \( (any \( )?unix)\b`)
	signature = regexp.MustCompile(`^(\w+ |\( \w+ \) )*(fn|def|func|function|fun) |^\) (->|:) `)
	condition = regexp.MustCompile(`^(} )?(else )?(if|elif|elseif|elsif|unless|while|for|switch|match|case|when)\b`)
	// logging writes what only people read.
	logging = regexp.MustCompile(`(?i)^(\$?\w+ (\.|->) )*(\$?_?(s?log|logger|logging|console|warnings|tracing)\b|(debug|trace|info|warn|error|eprint|eprintln|dbg) !|` +
		`(@ )?(error_log|trigger_error|debugf?|logf|warnf?) \(|\\ Drupal :: logger)`)
	// unchecked names a call whose arguments are wording, a capacity, a wait or an internal check.
	unchecked = regexp.MustCompile(`(?i)(\b|_|\$)(s?log|logger|logging|console|warnings|tracing|errors|flag|time)( |$)|(error|exception|warning)f?$|` +
		`\b(e?print(ln|f)?|fprint(ln|f)?|panic|fatalf?|wrapf?|bail|anyhow|unreachable|unimplemented|todo|expect|context|err|(debug_)?assert\w*|static_assert|` +
		`debugf?|trace|infof?|warnf?|error|cfg|env|include_\w+|make|grow|\w*reserve\w*|\w*capacity|\w*alloc\w*|\w*sleep|\w*timeout|setinterval|new\w+size|` +
		`lru_cache|literal|cast|t|translatablemarkup|formatplural|add_argument|mkdir\w*|openfile|writefile\w*|file_put_contents)( !)?$`)
	// tuning names a value that can change a little with no effect that a test should check.
	tuning = regexp.MustCompile(`(?i)time_?out|deadline|delay|interval|backoff|retries|ttl\b|version|capacity|\bcap\b|buf\w*(size|len)|(chunk|batch|cache|pool)_?size|` +
		`user_?agent|\btime \. |\bDuration\b|\b(help|usage|description|message|msg|hint|label|title)\b|size_hint|stacklevel|^(raise|throw|assert) `)
	// place names a value that may say where to write or what to run.
	place = regexp.MustCompile(`(?i)path|dir|folder|file|cmd|command|url|host|addr|\bport\b`)
)

var (
	// aside names the files that tests do not run: examples, benchmarks, build scripts, type stubs, and code for other systems.
	aside = regexp.MustCompile(`^(docs?|example|fuzz|bench(marks?)?)/|(^|/)(_?examples|benches)/|(^|/)(setup\.py|noxfile\.py|build\.rs)$|` +
		`\.(bench|config|stories|d)\.[cm]?[jt]sx?$|\.(pyi|api\.php)$|_(windows|plan9|js|wasm|wasip1)\.go$`)
	// unwritten is the head of a file that a program wrote, or that Go does not build here.
	unwritten = regexp.MustCompile(`(?i)generated.*do not edit|@generated|//go:build (ignore|tools|windows|plan9|js)\b`)
)

// CanMutate reports whether a file of this name gets mutants. Shell scripts do not, since any of their lines may run a command.
func CanMutate(path string) bool { return languageOf(path).hasTokens() && !aside.MatchString(path) }

// site is a source file with what is known about where a fault may go.
type site struct {
	*listing
	rows  []row
	rowOf []int
	// spared marks the rows that take no fault at all.
	spared []bool
}

func survey(l *listing) *site {
	s := &site{listing: l}
	s.rows, s.rowOf = l.outline()
	s.spared = make([]bool, len(s.rows))
	// unit is the function or top-level statement of each row. A fault anywhere in it may steer a harmful call.
	unit := make([]int, len(s.rows))
	for i, r := range s.rows {
		if unit[i] = i; r.parent >= 0 && !container.MatchString(s.rows[r.parent].code) {
			unit[i] = unit[r.parent]
		}
		if harmful.MatchString(r.code) {
			s.spared[unit[i]] = true
		}
	}
	tests := l.testItems()
	for i, r := range s.rows {
		s.spared[i] = s.spared[i] || r.parent >= 0 && s.spared[r.parent] || declaration.MatchString(r.code) || logging.MatchString(r.code) ||
			isInside(tests, l.at(r.end-1).start) || i > 0 && elsewhere.MatchString(s.rows[i-1].code)
	}
	return s
}

// open reports whether a row may take a fault.
func (s *site) open(i int) bool {
	r := s.rows[i]
	return !s.spared[i] && r.end-r.first < 200 && !typed.MatchString(r.code) && !s.onlyLogs(r)
}

// onlyLogs reports whether a row is a condition that decides nothing but logging.
func (s *site) onlyLogs(r row) bool {
	return condition.MatchString(r.code) && len(r.children) > 0 &&
		!slices.ContainsFunc(r.children, func(child int) bool { return s.rows[child].code != "{" && !logging.MatchString(s.rows[child].code) })
}

// isUnchecked reports whether a token is an argument that no reasonable test checks, or part of an annotation or an array's size.
func (s *site) isUnchecked(i int) bool {
	if s.isArraySize(i) {
		return true
	}
	for depth, bracket := 0, s.at(i).parent; bracket >= 0 && depth < maxDepth && !s.opensBlock(bracket); depth, bracket = depth+1, s.at(bracket).parent {
		if unchecked.MatchString(s.callee(bracket)) || strings.HasPrefix(s.rows[s.rowOf[bracket]].code, "@ ") {
			return true
		}
	}
	return false
}

// opensBlock reports whether a bracket holds statements, and not the parts of a value.
func (s *site) opensBlock(bracket int) bool {
	b, left := s.at(bracket), s.at(bracket-1)
	isGoValue := s.lang == golang && left.end == b.start
	return b.text == "{" && s.lang != python && !isGoValue && !among(left.text, "( [ { , : =")
}

// isArraySize reports whether a token is the 4 in Go's [4]T or Rust's [T; 4].
func (s *site) isArraySize(i int) bool {
	bracket := s.at(i).parent
	b, left := s.at(bracket), s.at(bracket-1)
	switch {
	case b.text != "[":
		return false
	case s.lang == rust:
		return slices.ContainsFunc(s.tokens[max(bracket, i-4):i], func(t token) bool { return t.text == ";" })
	}
	right := s.at(b.partner + 1)
	isIndex := left.endsValue() && left.end == b.start
	return s.lang == golang && !isIndex && right.start == s.at(b.partner).end && (right.kind == word || among(right.text, "[ *"))
}
