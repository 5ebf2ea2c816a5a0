package ddev

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
)

// Where the web container finds the checkout and the project's own commands.
const (
	webRoot     = "/var/www/html"
	webCommands = "/mnt/ddev_config/commands/web"
)

// policy decides what a job's ddev call becomes on the host.
type policy struct {
	verbs       []string
	webCommands []string // the files in .ddev/commands/web
}

// translate returns the arguments for the real ddev, or the reason for a refusal.
// They are built anew and never passed through, so that only exec, logs and describe
// ever run on the host: DDEV's own `drush` hides the exit code, cannot skip hooks, and
// can be replaced by a host command of the project.
func (p policy) translate(args []string, dir string) ([]string, error) {
	if dir != "" && !filepath.IsLocal(dir) {
		return nil, fmt.Errorf("the folder %q is outside the checkout", dir)
	}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.ContainsRune(arg, 0) }) {
		return nil, errors.New("an argument contains a NUL byte")
	}
	if len(args) == 0 || !slices.Contains(p.verbs, args[0]) {
		return nil, fmt.Errorf("only these commands are allowed, as the first argument: %s", strings.Join(p.verbs, ", "))
	}
	verb, rest := args[0], args[1:]
	switch verb {
	case "exec":
		return translateExec(rest)
	case "logs":
		return translateLogs(rest)
	case "describe":
		if len(rest) > 1 || len(rest) == 1 && rest[0] != "-j" && rest[0] != "--json-output" {
			return nil, errors.New("describe takes only -j, and always describes this project")
		}
		return append([]string{"describe", skipHooks}, rest...), nil
	case "mysql":
		return inDB(args...), nil
	case "composer":
		return execLine(inComposerRoot + shellescape.QuoteCommand(args)), nil
	case "npm", "npx", "yarn": // DDEV runs these in the caller's folder, and all others in the site's
		return execLine(shellescape.QuoteCommand(args), "--dir="+path.Join(webRoot, filepath.ToSlash(dir))), nil
	}
	if slices.Contains(p.webCommands, verb) {
		return inWeb(append([]string{path.Join(webCommands, verb)}, rest...)...), nil
	}
	return inWeb(args...), nil
}

// execLine returns the arguments that run a shell line in a container. Programs are run as quoted
// lines too: under --raw DDEV first asks the container for its PATH, and that call swallows stdin.
func execLine(line string, flags ...string) []string {
	return slices.Concat([]string{"exec", skipHooks}, flags, []string{"--", line})
}

var plainPath = regexp.MustCompile(`^/[\w./-]+$`)

// startWith has a translated call's shell read a file first. That can run anything, as exec can.
func (p policy) startWith(file string, args []string) ([]string, error) {
	switch {
	case !slices.Contains(p.verbs, "exec") || !plainPath.MatchString(file):
		return nil, fmt.Errorf("the command may not start with the file %q", file)
	case args[0] != "exec" || slices.Contains(args, dbService):
		return args, nil
	}
	return prefixed(args, ".", file+";"), nil
}

// prefixed puts words before the command of an exec call. DDEV takes one argument as a shell line,
// and quotes those of several that hold a space.
func prefixed(args []string, words ...string) []string {
	start := slices.Index(args, "--") + 1
	command := slices.Concat(words, args[start:])
	if len(args) == start+1 {
		command = []string{strings.Join(command, " ")}
	}
	return slices.Concat(args[:start], command)
}

func inWeb(argv ...string) []string { return execLine(shellescape.QuoteCommand(argv)) }
func inDB(argv ...string) []string  { return execLine(shellescape.QuoteCommand(argv), dbService) }

func translateExec(args []string) ([]string, error) {
	out, raw := []string{"exec", skipHooks}, false
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if args[0] == "--" {
			args = args[1:]
			break
		}
		name, value, rest := nextFlag(args, "-d", "--dir", "-s", "--service")
		switch name {
		case "--raw":
			raw = true
		case "-q", "--quiet":
			out = append(out, name)
		case skipHooks:
		case "-d", "--dir":
			dir := path.Clean(value)
			if !path.IsAbs(dir) {
				dir = path.Join(webRoot, dir)
			}
			if dir != webRoot && !strings.HasPrefix(dir, webRoot+"/") {
				return nil, fmt.Errorf("the folder %q is outside the checkout, which is %s in the container", value, webRoot)
			}
			out = append(out, "--dir="+dir)
		case "-s", "--service":
			if value != "web" {
				return nil, errors.New("exec runs in the web service only; `ddev mysql` reaches the database")
			}
		default:
			return nil, fmt.Errorf("exec takes only --dir, --raw and --quiet, not %q", args[0])
		}
		args = rest
	}
	if len(args) == 0 {
		return nil, errors.New("exec needs a command")
	}
	if raw {
		args = []string{shellescape.QuoteCommand(args)}
	}
	return append(append(out, "--"), args...), nil
}

func translateLogs(args []string) ([]string, error) {
	out := []string{"logs", skipHooks}
	for len(args) > 0 {
		name, value, rest := nextFlag(args, "-s", "--service", "--tail")
		_, notNumber := strconv.ParseUint(value, 10, 32)
		switch {
		case name == "-t" || name == "--time":
			out = append(out, "--time")
		case name == "--tail" && notNumber == nil:
			out = append(out, "--tail="+value)
		case (name == "-s" || name == "--service") && (value == "web" || value == "db"):
			out = append(out, "--service="+value)
		default:
			// --follow is among these: it never ends, and a running call keeps the idle limit from ending the job.
			return nil, fmt.Errorf("logs takes only --tail N, --time and --service web or db, not %q", args[0])
		}
		args = rest
	}
	return out, nil
}

// nextFlag splits off the first argument, with its value if it is one of the valued flags.
func nextFlag(args []string, valued ...string) (name, value string, rest []string) {
	name, value, joined := strings.Cut(args[0], "=")
	switch {
	case !slices.Contains(valued, name):
		return args[0], "", args[1:]
	case !joined && len(args) > 1:
		return name, args[1], args[2:]
	default:
		return name, value, args[1:]
	}
}
