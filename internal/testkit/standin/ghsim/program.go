package ghsim

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/config"
	"ralph/internal/testkit/standin"
)

// Install makes this executable callable as dir/gh, talking to the server at an http address.
// The executable must dispatch that name to Main.
func Install(dir, address string) error {
	return cmp.Or(standin.Install(dir, "gh"), standin.SaveAddress(dir, "gh", address))
}

// Configure makes the real gh, run with GH_CONFIG_DIR=dir, send all its requests to a Unix socket.
func Configure(dir, socket string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "config.yml"), fmt.Appendf(nil, "version: \"1\"\nhttp_unix_socket: %q\n", socket), 0o644)
}

// Main is the gh program. It knows only api.
func Main() int {
	token := cmp.Or(os.Getenv(config.GHToken), os.Getenv(config.GHEnterpriseToken))
	if token == "" {
		fmt.Fprintln(os.Stderr, "To get started with GitHub CLI, please run:  gh auth login")
		return 4
	}
	if err := run(token, os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gh:", err)
		return 1
	}
	return 0
}

func run(token string, args []string) error {
	address, err := standin.Address()
	if err != nil {
		return err
	}
	switch {
	case slices.Equal(args, []string{"--version"}):
		fmt.Println("gh version 2.102.0 (stand-in)")
		return nil
	case len(args) > 1 && args[0] == "api":
		return api(address, token, args[1:])
	}
	return fmt.Errorf("the stand-in does not know %q", args)
}

func api(address, token string, args []string) error {
	flags := flag.NewFlagSet("gh api", flag.ContinueOnError)
	method, input := flags.String("method", http.MethodGet, ""), flags.String("input", "", "")
	include := flags.Bool("include", false, "")
	flags.String("hostname", "", "")
	flags.Bool("allow-escape-sequences", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	var body io.Reader
	if *input == "-" {
		body = os.Stdin
	}
	req, err := http.NewRequest(*method, address+"/"+flags.Arg(0), body)
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "token "+token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if *include {
		fmt.Println(resp.Proto, resp.Status)
		_ = resp.Header.Write(os.Stdout)
		fmt.Print("\r\n")
	}
	out, err := io.ReadAll(io.TeeReader(resp.Body, os.Stdout))
	var reply struct {
		Message string
		Errors  []struct{ Message string }
	}
	_ = json.Unmarshal(out, &reply) // a log is no JSON, and has no errors to report
	switch {                        // the errors are worded as gh words them
	case resp.StatusCode >= http.StatusBadRequest:
		return fmt.Errorf("%s (HTTP %d)", reply.Message, resp.StatusCode)
	case len(reply.Errors) > 0:
		return errors.New(reply.Errors[0].Message)
	}
	return err
}
