package ddevsim

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/testkit/standin"
	"ralph/internal/text/jsonfile"
)

// exitCode is a failure that has been reported already.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Main is the ddev program.
func Main() int {
	err := run(os.Args[1:])
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func run(args []string) error {
	dir, err := standin.Dir()
	if err != nil {
		return err
	}
	p := &project{home: homeIn(dir)}
	if err := jsonfile.ReadIfThere(p.home.path("config.json"), &p.config); err != nil {
		return err
	}
	if len(args) == 0 {
		return errors.New("ddevsim: no command")
	}
	if args[0] == containerVerb {
		p.Name = os.Getenv("DDEV_SITENAME")
		return p.containerProgram(args[1], args[2:])
	}
	if err := p.logCall(args); err != nil {
		return err
	}
	if args[0] == "--version" {
		_, err := fmt.Println("ddev version", cmp.Or(p.config.Version, "v1.25.3"))
		return err
	}
	if p.config.DockerDown {
		return errors.New("Docker error: Cannot connect to the Docker daemon") //nolint:staticcheck // as ddev words it
	}
	if err := p.open(); err != nil {
		return err
	}
	return p.dispatch(args[0], args[1:])
}

func (p *project) logCall(args []string) error {
	log, err := os.OpenFile(p.home.path("calls"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(log, strings.ReplaceAll(strings.Join(args, " "), "\n", " "))
	if err = errors.Join(err, log.Close()); err != nil || p.config.OnCall == "" {
		return err
	}
	return exec.Command("sh", append([]string{"-c", p.config.OnCall, "sh"}, args...)...).Run()
}

func (p *project) dispatch(verb string, args []string) error {
	flags := flag.NewFlagSet(verb, flag.ContinueOnError)
	flags.BoolVar(&p.skipHooks, "skip-hooks", false, "")
	asJSON := boolFlag(flags, "j", "json-output")
	switch verb {
	case "exec":
		return p.exec(flags, args)
	case "snapshot":
		return p.snapshot(flags, args, asJSON)
	case "import-db":
		return p.importDB(flags, args)
	case "describe":
		return p.withProjectName(flags, args, func() error { return p.describe(*asJSON) })
	case "start":
		flags.BoolVar(&p.skipPrompts, "y", false, "")
		return p.withProjectName(flags, args, p.start)
	case "stop":
		return p.withProjectName(flags, args, func() error { return p.setRunning(false) })
	case "delete":
		boolFlag(flags, "O", "omit-snapshot")
		boolFlag(flags, "y", "yes")
		return p.withProjectName(flags, args, func() error { return os.RemoveAll(p.path()) })
	case "logs":
		boolFlag(flags, "t", "time")
		stringFlag(flags, "tail")
		service := stringFlag(flags, "s", "service")
		return p.withProjectName(flags, args, func() error { _, err := fmt.Printf("%s %s: ready\n", p.Name, *service); return err })
	case "mutagen":
		if len(args) > 0 && args[0] == "sync" {
			return p.withProjectName(flags, args[1:], p.mutagenSync)
		}
	}
	return p.script(verb, args)
}

// withProjectName runs a command whose only positional argument is a project's name.
func (p *project) withProjectName(flags *flag.FlagSet, args []string, run func() error) error {
	names, err := interspersed(flags, args)
	if err == nil {
		err = p.requested(names)
	}
	if err != nil {
		return err
	}
	return run()
}

// requested turns to the project that a positional argument names.
func (p *project) requested(names []string) error {
	for _, name := range names {
		var other record
		if err := jsonfile.ReadIfThere(p.home.path("projects", name, "project.json"), &other); err != nil || other.Root == "" {
			return fmt.Errorf("could not find requested project '%s'", name)
		}
		if err := errors.Join(os.Chdir(other.Root), p.open()); err != nil {
			return err
		}
	}
	return nil
}

// script runs the commands that DDEV keeps as scripts. The project's own win.
func (p *project) script(verb string, args []string) error {
	if own := filepath.Join(p.Root, ".ddev", "commands", "host", verb); exists(own) {
		return passThrough(exec.Command("sh", append([]string{own}, args...)...))
	}
	if !slices.Contains([]string{"drush", "php", "composer", "npm", "mysql"}, verb) {
		return fmt.Errorf("unknown command %q for \"ddev\"", verb)
	}
	if err := errors.Join(p.ensureRunning(), p.sync()); err != nil {
		return err
	}
	if err := p.inContainer("", append([]string{verb}, args...)); err != nil {
		return fmt.Errorf("failed to run %s %s: %s", verb, strings.Join(args, " "), err.Error())
	}
	return p.sync()
}

func interspersed(flags *flag.FlagSet, args []string) ([]string, error) {
	var positional []string
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return positional, err
		}
		positional, args = append(positional, flags.Arg(0)), flags.Args()[1:]
	}
}

func boolFlag(flags *flag.FlagSet, names ...string) *bool {
	value := new(bool)
	for _, name := range names {
		flags.BoolVar(value, name, false, "")
	}
	return value
}

func stringFlag(flags *flag.FlagSet, names ...string) *string {
	value := new(string)
	for _, name := range names {
		flags.StringVar(value, name, "", "")
	}
	return value
}

// printRaw prints an answer as ddev does under -j: as one log line among others.
func printRaw[T any](raw T) error {
	fmt.Println(`{"level":"info","msg":"Network ddev_default created"}`)
	return json.NewEncoder(os.Stdout).Encode(struct {
		Level string `json:"level"`
		Raw   T      `json:"raw"`
	}{"info", raw})
}

func passThrough(cmd *exec.Cmd) error {
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return withExitCode(cmd.Run())
}

func withExitCode(err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exitCode(exit.ExitCode())
	}
	return err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
