package ghsim

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"

	"ralph/internal/config"
	"ralph/internal/sandbox/job"
	"ralph/internal/testkit/standin"
)

// Install makes this executable callable as dir/gh, talking to the server at an http address.
// The executable must dispatch that name to Main.
func Install(dir, address string) error {
	return cmp.Or(standin.Install(dir, "gh"), standin.SaveAddress(dir, "gh", address))
}

// ForRealGH serves on a socket until the test ends, and returns the variable that sends the real gh there.
func (s *Server) ForRealGH(t interface {
	Cleanup(func())
	Fatal(...any)
}) string {
	dir, err := os.MkdirTemp("/tmp", "gh-") // a test's own folder is too long for a socket's name
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	socket := filepath.Join(dir, "socket")
	listener, err := net.Listen("unix", socket)
	settings := fmt.Appendf(nil, "version: \"1\"\nhttp_unix_socket: %q\n", socket)
	if err = cmp.Or(err, os.WriteFile(filepath.Join(dir, "config.yml"), settings, 0o644)); err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: s}}
	server.Start()
	t.Cleanup(server.Close)
	return "GH_CONFIG_DIR=" + dir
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
		return api(address, token, args[1:], os.Stdin, os.Stdout)
	}
	return fmt.Errorf("the stand-in does not know %q", args)
}

// Sandbox plays the gh program within the test's own process, against the server at this http address.
type Sandbox string

// Run takes only `gh api`.
func (address Sandbox) Run(_ context.Context, j job.Job, s job.Streams) (job.Result, error) {
	if err := api(string(address), Token, j.Argv[2:], bytes.NewReader(j.Stdin), s.Stdout); err != nil {
		_, err = fmt.Fprintln(s.Stderr, "gh:", err)
		return job.Result{ExitCode: 1}, err
	}
	return job.Result{}, nil
}

func api(address, token string, args []string, stdin io.Reader, stdout io.Writer) error {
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
		body = stdin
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
		fmt.Fprintln(stdout, resp.Proto, resp.Status)
		_ = resp.Header.Write(stdout)
		fmt.Fprint(stdout, "\r\n")
	}
	out, err := io.ReadAll(io.TeeReader(resp.Body, stdout))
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
