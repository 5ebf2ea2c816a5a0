// Package mwsim stands in for mittwald's mw command. As with the real one, the token alone
// does not open SSH, a status line spoils the output unless -q is given, a database's dump gains a line
// break on standard output with CI=true, and the remote command's exit code is lost.
package mwsim

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/testkit/standin"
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
	if err := standin.Install(binDir, "mw"); err != nil {
		return err
	}
	data, err := json.Marshal(config)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(binDir, "mwsim.json"), data, 0o644)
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
	dir, dirErr := standin.Dir()
	data, err := os.ReadFile(filepath.Join(dir, "mwsim.json"))
	if err := errors.Join(dirErr, err, json.Unmarshal(data, &config)); err != nil {
		return err
	}
	if os.Getenv("MITTWALD_API_TOKEN") != Token {
		return errors.New("request failed with status code 401")
	}
	flags := flag.NewFlagSet("mw", flag.ContinueOnError)
	quiet, out := flags.Bool("q", false, ""), os.Stdout
	switch {
	case len(args) > 2 && slices.Equal(args[:2], []string{"app", "exec"}):
		app := flags.String("i", "", "")
		if err := flags.Parse(args[2:]); err != nil || flags.NArg() != 1 {
			return errors.New("app exec takes exactly one argument, the command")
		}
		if err := config.connect(*app == AppID, *quiet); err != nil || flags.Arg(0) == "true" {
			return err
		}
		if !strings.Contains(flags.Arg(0), "drush sql:dump --gzip") {
			return errors.New("command failed with exit code 127")
		}
	case len(args) > 4 && slices.Equal(args[:3], []string{"database", "mysql", "dump"}):
		output, zip := flags.String("o", "", ""), flags.Bool("gzip", false, "")
		if err := flags.Parse(args[4:]); err != nil || *output == "" || !*zip {
			return errors.New("mwsim dumps only with -o and --gzip")
		}
		if err := config.connect(args[3] == DatabaseID, *quiet); err != nil {
			return err
		}
		if os.Getenv("CI") == "true" {
			defer fmt.Println()
		}
		if *output != "-" {
			if out, err = os.Create(*output); err != nil {
				return err
			}
			defer out.Close()
		}
	default:
		return fmt.Errorf("mwsim does not know the command %q", args)
	}
	if _, err := out.Write(config.Dump); err != nil || !config.Fails {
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
