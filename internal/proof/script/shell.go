package script

import (
	"cmp"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// shell goes through a script as a shell would, but takes every branch. Variables that it does not know count as empty.
type shell struct {
	*finder
	dir   string
	vars  map[string]string
	funcs map[string]*syntax.Stmt
	// name and args are $0 and $@, and file is the script that is being read.
	name, file string
	args       []string
	stdin      input
	depth      int
	// inTurn says that no check has named what starts here. tried says that it is being tried out:
	// its output is examined, it runs in the background, or it is started from among the tests.
	inTurn, tried bool
}

// input is what a command is given to read: the contents of files, or text.
type input struct {
	files []string
	text  string
}

// child returns a shell whose changes of folder and of variables end with it.
func (s *shell) child() *shell {
	inner := *s
	inner.vars, inner.funcs, inner.depth = maps.Clone(s.vars), maps.Clone(s.funcs), s.depth+1
	return &inner
}

// run goes as far as the text parses.
func (s *shell) run(text string) {
	for statement, err := range syntax.NewParser().StmtsSeq(strings.NewReader(text)) {
		if err == nil {
			s.statement(statement)
		}
	}
}

func (s *shell) statement(statement *syntax.Stmt) {
	if s.steps++; s.steps > maxSteps || s.depth > maxDepth {
		return
	}
	stdin, tried := s.stdin, s.tried
	defer func() { s.stdin, s.tried = stdin, tried }()
	s.tried = tried || statement.Background
	for _, redirect := range statement.Redirs {
		switch word := s.text(redirect.Word); redirect.Op {
		case syntax.RdrIn:
			s.stdin = input{files: []string{s.abs(word)}}
		case syntax.WordHdoc:
			s.stdin = input{text: word}
		case syntax.Hdoc, syntax.DashHdoc:
			text, _ := expand.Document(s.config(), redirect.Hdoc)
			s.stdin = input{text: text}
		case syntax.RdrOut:
			s.tried = s.tried || redirect.N == nil && word != "/dev/null" && path.Ext(word) != ".log"
		default:
		}
	}
	if statement.Cmd != nil {
		syntax.Walk(statement.Cmd, s.visit)
	}
}

func (s *shell) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Stmt:
		s.statement(node)
	case *syntax.Subshell:
		s.child().statements(node.Stmts)
	case *syntax.Word:
		s.text(node)
	case *syntax.Assign:
		if node.Name != nil && node.Value != nil {
			s.vars[node.Name.Value] = s.text(node.Value)
		}
	case *syntax.FuncDecl:
		if s.funcs == nil {
			s.funcs = map[string]*syntax.Stmt{}
		}
		if node.Name != nil {
			s.funcs[node.Name.Value] = node.Body
		}
	case *syntax.ForClause:
		return s.loop(node)
	case *syntax.BinaryCmd:
		return s.pipe(node)
	case *syntax.CallExpr:
		for _, assign := range node.Assigns {
			s.visit(assign)
		}
		s.command(s.words(node.Args))
	default:
		return true
	}
	return false
}

func (s *shell) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		s.statement(statement)
	}
}

// loop reports whether the loop is left to be gone through once, as pipe does.
func (s *shell) loop(node *syntax.ForClause) bool {
	over, ok := node.Loop.(*syntax.WordIter)
	if !ok {
		return true
	}
	items := s.words(over.Items)
	for _, item := range items {
		s.vars[over.Name.Value] = item
		s.statements(node.Do)
	}
	return len(items) == 0
}

func (s *shell) pipe(node *syntax.BinaryCmd) bool {
	if node.Op != syntax.Pipe && node.Op != syntax.PipeAll {
		return true
	}
	from, to := s.child(), s.child()
	if call, ok := node.Y.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 {
		from.tried = s.tried || slices.Contains([]string{"grep", "diff", "cmp", "jq", "wc"}, call.Args[0].Lit())
	}
	from.statement(node.X)
	to.stdin = s.child().output(node.X)
	to.statement(node.Y)
	return false
}

// output returns what a statement prints, for the few commands by which scripts find and name files.
func (s *shell) output(statement *syntax.Stmt) input {
	if both, ok := statement.Cmd.(*syntax.BinaryCmd); ok {
		first := s.output(both.X)
		if both.Op == syntax.AndStmt {
			return s.output(both.Y)
		}
		return first
	}
	var words []string
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		words = s.words(call.Args)
	}
	program, args := split(words)
	operands := slices.DeleteFunc(slices.Clone(args), isOption)
	switch program {
	case "cd":
		s.command(words)
	case "", "cat":
		for _, redirect := range statement.Redirs {
			if redirect.Op == syntax.RdrIn {
				operands = append(operands, s.text(redirect.Word))
			}
		}
		return input{files: operands}
	case "pwd":
		return input{text: s.dir}
	case "dirname":
		return input{text: path.Dir(strings.Join(operands, ""))}
	case "realpath", "readlink":
		return input{text: s.abs(strings.Join(operands, ""))}
	case "echo", "printf", "ls":
		return input{text: strings.Join(operands, " ")}
	case "find":
		return input{text: findPattern(args)}
	case "git":
		if slices.Contains(args, "--show-toplevel") {
			return input{text: root}
		}
	}
	return input{}
}

// findPattern returns what find lists in its first folder.
func findPattern(args []string) string {
	folder, _ := split(args)
	if at := slices.Index(args, "-name"); at >= 0 && at+1 < len(args) {
		return path.Join(folder, args[at+1])
	}
	return path.Join(folder, "*")
}

func (s *shell) config() *expand.Config {
	// A program whose output is taken, as in test "$(./app)" = ok, is being tried out.
	substitute := func(list []*syntax.Stmt) (out input) {
		inner, printer := s.child(), s.child()
		inner.tried = true
		for _, statement := range list {
			if inner.statement(statement); s.steps < maxSteps {
				out = printer.output(statement)
			}
		}
		return out
	}
	return &expand.Config{
		Env: variables{s},
		CmdSubst: func(w io.Writer, node *syntax.CmdSubst) error {
			out := substitute(node.Stmts)
			for _, file := range out.files { // to run a file's text is to source it
				out.text += ". " + shellescape.Quote(file) + "\n"
			}
			_, err := io.WriteString(w, out.text)
			return err
		},
		ProcSubst: func(node *syntax.ProcSubst) (string, error) {
			file, _ := split(substitute(node.Stmts).files)
			return file, nil
		},
	}
}

func (s *shell) text(word *syntax.Word) string {
	text, _ := expand.Literal(s.config(), word)
	return text
}

func (s *shell) words(list []*syntax.Word) (words []string) {
	for _, word := range list {
		fields, _ := expand.Fields(s.config(), word) // a word that only a running shell can expand names no file that is known now
		words = append(words, fields...)
	}
	return words
}

// variables gives the expansions a shell's variables.
type variables struct{ *shell }

func (v variables) Each(func(string, expand.Variable) bool) {}

func (v variables) Get(name string) expand.Variable {
	value := cmp.Or(map[string]string{"0": v.name, "BASH_SOURCE": v.file, "PWD": v.dir}[name], v.vars[name])
	if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(v.args) {
		value = v.args[n-1]
	}
	if name == "@" || name == "*" {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, v.args...)}
	}
	if value == "" || len(value) > maxScript/16 {
		return expand.Variable{}
	}
	return expand.Variable{Set: true, Kind: expand.String, Str: value}
}

func (v variables) Set(name string, value expand.Variable) error {
	v.vars[name] = value.String()
	return nil
}

func split(words []string) (first string, rest []string) {
	if len(words) == 0 {
		return "", nil
	}
	return words[0], words[1:]
}

func isOption(word string) bool { return len(word) > 1 && word[0] == '-' }
