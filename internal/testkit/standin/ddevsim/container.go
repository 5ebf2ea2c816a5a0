package ddevsim

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// containerVerb is how the container's drush and mysql call back into this program.
const containerVerb = "in-container"

func (p *project) exec(flags *flag.FlagSet, args []string) error {
	dir, other := stringFlag(flags, "d", "dir"), stringFlag(flags, "p", "project")
	raw, quiet := boolFlag(flags, "raw"), boolFlag(flags, "q", "quiet")
	stringFlag(flags, "s", "service")
	stringFlag(flags, "u", "user")
	if err := flags.Parse(args); err != nil {
		return err
	}
	argv := flags.Args()
	if len(argv) == 0 {
		return errors.New("usage: ddev exec [flags] [command]")
	}
	if err := errors.Join(p.requested(strings.Fields(*other)), p.ensureRunning()); err != nil {
		return err
	}
	if *raw || p.config.LosesStdin {
		// Under --raw DDEV first runs `echo $PATH` in the container, with stdin attached, and so loses what was piped in.
		os.Stdin, _ = os.Open(os.DevNull)
	}
	if !*raw {
		argv = []string{"sh", "-c", "set -eu && ( " + shellLine(argv) + ")"}
	}
	p.hook("pre-exec")
	err := p.inContainer(*dir, argv)
	if err != nil && !*quiet {
		fmt.Fprintf(os.Stderr, "Failed to execute command `%s`: %v\n", shellLine(flags.Args()), err)
	}
	return err
}

// shellLine joins arguments as loosely as DDEV: the shell still expands $ and ; in them.
func shellLine(args []string) string {
	words := slices.Clone(args)
	for i, word := range words {
		if len(words) > 1 && strings.ContainsAny(word, "\"# \t\r\n") {
			words[i] = `"` + strings.ReplaceAll(word, `"`, `\"`) + `"`
		}
	}
	return strings.Join(words, " ")
}

// inContainer runs a local process with the container's paths and environment.
func (p *project) inContainer(dir string, argv []string) error {
	if err := os.WriteFile(p.path("rootCA.pem"), p.config.Router.CA, 0o644); err != nil {
		return err
	}
	web := p.webRoot()
	local := strings.NewReplacer("/var/www/html", web, "/mnt/ddev_config", filepath.Join(p.Root, ".ddev"),
		"/mnt/ddev-global-cache/mkcert", p.path())
	args := []string{"-c", `exec "$@"`, "sh"}
	for _, arg := range argv {
		args = append(args, local.Replace(arg))
	}
	cmd := exec.Command("/bin/sh", args...)
	cmd.Dir = cmp.Or(local.Replace(dir), web)
	cmd.Env = p.environment()
	// As under Docker, the command goes on when ddev is ended, and does not hold the caller's output open.
	// Only Linux has the /proc through which a caller can end it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: runtime.GOOS == "linux"}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, io.MultiWriter(os.Stdout), io.MultiWriter(os.Stderr)
	cmd.WaitDelay = 2 * time.Second
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return withExitCode(err)
	}
	return nil
}

// environment is the web container's. As in DDEV, it has neither SIMPLETEST_DB nor SIMPLETEST_BASE_URL.
func (p *project) environment() []string {
	composerRoot := filepath.Join(p.webRoot(), p.ComposerRoot)
	environ := append([]string{
		"PATH=" + filepath.Join(composerRoot, "vendor", "bin") + ":" + p.home.path("bin") + ":" + os.Getenv("PATH"),
		"HOME=" + p.path(), "IS_DDEV_PROJECT=true", "DDEV_SITENAME=" + p.Name, "DDEV_PROJECT=" + p.Name, "DDEV_PROJECT_TYPE=" + p.Type,
		"DDEV_HOSTNAME=" + p.hostname(), "DDEV_PRIMARY_URL=" + p.url(), "DRUSH_OPTIONS_URI=" + p.url(),
		"DDEV_APPROOT=" + p.webRoot(), "DDEV_COMPOSER_ROOT=" + composerRoot, "DDEV_DOCROOT=" + p.Docroot, "DOCROOT=" + p.Docroot,
		"DDEV_DATABASE=mariadb:10.11", "DDEV_DATABASE_FAMILY=mysql", "PGPASSWORD=db", "DB_SOCKET=" + p.config.MariaDB,
	}, p.config.Env...)
	for _, pair := range p.WebEnvironment {
		environ = append(environ, os.ExpandEnv(pair))
	}
	return environ
}

func (p *project) containerProgram(name string, args []string) error {
	switch name {
	case "mysql":
		if len(args) > 0 && strings.HasPrefix(args[0], "--defaults-") { // drush brings its own connection
			return passThrough(exec.Command("mariadb", args...))
		}
		if i := slices.Index(args, "-e"); i >= 0 && i+1 < len(args) {
			return p.database().run(strings.NewReader(args[i+1]), os.Stdout)
		}
		return p.database().run(os.Stdin, os.Stdout)
	case "drush":
		return p.drush(slices.DeleteFunc(args, func(arg string) bool { return arg == "-y" }))
	default:
		return errors.New("the agent has no identities")
	}
}

// drush knows the few commands that a loop needs. A project's vendor/bin/drush takes its place.
func (p *project) drush(args []string) error {
	db := p.database()
	switch command := strings.Join(args[:min(1, len(args))], ""); {
	case command == "cr" || command == "cache:rebuild":
		return db.run(strings.NewReader(fmt.Sprintf(
			"CREATE TABLE IF NOT EXISTS cache_default (built INT); INSERT INTO cache_default VALUES (%d);", os.Getpid())), io.Discard)
	case command == "sql:sanitize":
		return db.sanitize()
	case (command == "sql:query" || command == "sqlq") && len(args) == 2:
		return db.run(strings.NewReader(args[1]), os.Stdout)
	case command == "uli" || command == "user:login":
		_, err := fmt.Printf("%s/user/reset/1/0/once/login\n", os.Getenv("DDEV_PRIMARY_URL"))
		return err
	case command == "cex" || command == "config:export":
		if err := os.MkdirAll("config/sync", 0o755); err != nil {
			return err
		}
		return os.WriteFile("config/sync/system.site.yml", []byte("name: "+p.Name+"\n"), 0o644)
	case command == "deploy" || command == "status":
		return nil
	default:
		fmt.Fprintf(os.Stderr, "Command %q is not defined.\n", command)
		return exitCode(3)
	}
}
