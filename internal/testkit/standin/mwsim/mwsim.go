// Package mwsim stands in for mittwald's mw command. As with the real one, the token alone
// does not open SSH, a status line spoils the output unless -q is given, a database's dump gains a line
// break on standard output with CI=true, and the remote command's exit code is lost.
package mwsim

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/testkit/standin"
	"ralph/internal/text/jsonfile"
)

// The account that the stand-in knows. The credentials are made up.
const (
	Token      = "made-up-mittwald-token-5d1c7e"
	Key        = "-----BEGIN MADE-UP KEY-----\nbWFkZS11cC1rZXktZm9yLXRlc3RzLW9ubHk\n-----END MADE-UP KEY-----\n"
	AppID      = "a-sample"
	DatabaseID = "mysql-sample"
)

// Config is the production site.
type Config struct {
	// Dump is what a dump prints, byte for byte.
	Dump []byte
	// KnownHost, if set, is a line that ~/.ssh/known_hosts must hold.
	KnownHost string
	// Fails makes the remote command fail after it has printed Dump.
	Fails bool
}

// Dump returns SQL as a gzipped dump, with mariadb-dump's first and last lines.
func Dump(sql string) []byte {
	return Gzip("-- MariaDB dump 10.19\n" + sql + "\n-- Dump completed\n")
}

// Gzip compresses text.
func Gzip(text string) []byte {
	var data bytes.Buffer
	zip := gzip.NewWriter(&data)
	fmt.Fprint(zip, text)
	zip.Close()
	return data.Bytes()
}

// Install puts mw into binDir.
func Install(binDir string, config Config) error {
	return cmp.Or(standin.Install(binDir, "mw"), jsonfile.Write(filepath.Join(binDir, "mwsim.json"), config, 0o644))
}

// Main is the mw program.
func Main() int {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		return 2
	}
	return 0
}

func run(args []string) error {
	var config Config
	dir, err := standin.Dir()
	switch err := cmp.Or(err, jsonfile.Read(filepath.Join(dir, "mwsim.json"), &config)); {
	case err != nil:
		return err
	case os.Getenv("MITTWALD_API_TOKEN") != Token:
		return errors.New("request failed with status code 401")
	case len(args) > 2 && slices.Equal(args[:2], []string{"app", "exec"}):
		return config.appExec(args[2:])
	case len(args) > 4 && slices.Equal(args[:3], []string{"database", "mysql", "dump"}):
		return config.dumpDatabase(args[3], args[4:])
	}
	return fmt.Errorf("mwsim does not know the command %q", args)
}

func (c Config) appExec(args []string) error {
	flags := flag.NewFlagSet("mw", flag.ContinueOnError)
	quiet, app := flags.Bool("q", false, ""), flags.String("i", "", "")
	if err := flags.Parse(args); err != nil || flags.NArg() != 1 {
		return errors.New("app exec takes exactly one argument, the command")
	}
	if err := c.connect(*app == AppID, *quiet); err != nil || flags.Arg(0) == "true" {
		return err
	}
	if !strings.Contains(flags.Arg(0), "drush sql:dump --gzip") {
		return errors.New("command failed with exit code 127")
	}
	return c.dump("-")
}

func (c Config) dumpDatabase(id string, args []string) error {
	flags := flag.NewFlagSet("mw", flag.ContinueOnError)
	quiet, output, zip := flags.Bool("q", false, ""), flags.String("o", "", ""), flags.Bool("gzip", false, "")
	if err := flags.Parse(args); err != nil || *output == "" || !*zip {
		return errors.New("mwsim dumps only with -o and --gzip")
	}
	if err := c.connect(id == DatabaseID, *quiet); err != nil {
		return err
	}
	if os.Getenv("CI") == "true" {
		defer fmt.Println()
	}
	return c.dump(*output)
}

// dump writes to a file, or for "-" to standard output.
func (c Config) dump(output string) (err error) {
	if output == "-" {
		_, err = os.Stdout.Write(c.Dump)
	} else {
		err = os.WriteFile(output, c.Dump, 0o644)
	}
	if err != nil || !c.Fails {
		return err
	}
	return errors.New("command failed with exit code 1")
}

func (c Config) connect(found, quiet bool) error {
	if !found {
		return errors.New("request failed with status code 404")
	}
	if !quiet {
		fmt.Println("executing command on the sample host")
	}
	if c.KnownHost != "" {
		known, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), ".ssh", "known_hosts"))
		if !slices.Contains(strings.Split(string(known), "\n"), c.KnownHost) {
			return errors.New("host key verification failed")
		}
	}
	// ssh refuses a key that others can read, or that lacks its last line break.
	path := os.Getenv("MITTWALD_SSH_IDENTITY_FILE")
	key, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode()&0o077 != 0 || string(key) != Key {
		return errors.New("permission denied (publickey)")
	}
	return nil
}
