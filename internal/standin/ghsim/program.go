package ghsim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/config"
	"ralph/internal/standin"
)

const addressFile = "gh.address"

// Install makes this executable callable as dir/gh, talking to the server at an http address.
// The executable must dispatch that name to Main.
func Install(dir, address string) error {
	if err := standin.Install(dir, "gh"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, addressFile), []byte(address), 0o644)
}

// Configure makes the real gh, run with GH_CONFIG_DIR=dir, send all its requests to a Unix socket.
func Configure(dir, socket string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "config.yml"), fmt.Appendf(nil, "version: \"1\"\nhttp_unix_socket: %q\n", socket), 0o644)
}

// Main is the gh program. It knows api, pr create and pr ready.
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
	dir, err := standin.Dir()
	if err != nil {
		return err
	}
	address, err := os.ReadFile(filepath.Join(dir, addressFile))
	if err != nil {
		return err
	}
	c := client{string(address), token}
	switch command := strings.Join(args[:min(2, len(args))], " "); {
	case command == "--version":
		fmt.Println("gh version 2.102.0 (stand-in)")
		return nil
	case strings.HasPrefix(command, "api "):
		return c.api(args[1:])
	case command == "pr create":
		return c.create(args[2:])
	case command == "pr ready":
		return c.ready(args[2:])
	}
	return fmt.Errorf("the stand-in does not know %q", args)
}

type client struct{ address, token string }

func (c client) api(args []string) error {
	flags := flag.NewFlagSet("gh api", flag.ContinueOnError)
	method, input := flags.String("method", http.MethodGet, ""), flags.String("input", "", "")
	flags.String("hostname", "", "")
	flags.Bool("allow-escape-sequences", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	var body io.Reader
	if *input == "-" {
		body = os.Stdin
	}
	out, err := c.send(*method, flags.Arg(0), body)
	_, _ = os.Stdout.Write(out)
	return err
}

func (c client) create(args []string) error {
	flags := flag.NewFlagSet("gh pr create", flag.ContinueOnError)
	repo, bodyFile := flags.String("R", "", ""), flags.String("body-file", "", "")
	base, head, title, draft := flags.String("base", "", ""), flags.String("head", "", ""), flags.String("title", "", ""), flags.Bool("draft", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *repo == "" || *title == "" || *bodyFile != "-" {
		return errors.New("must provide `-R`, `--title` and `--body-file -` when not running interactively")
	}
	body, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	url, err := c.mutate("createPullRequest", object{"baseRefName": *base, "headRefName": *head, "title": *title, "body": string(body), "draft": *draft})
	if err == nil {
		fmt.Println(url)
	}
	return err
}

func (c client) ready(args []string) error {
	flags := flag.NewFlagSet("gh pr ready", flag.ContinueOnError)
	flags.String("R", "", "")
	undo := flags.Bool("undo", false, "")
	if err := flags.Parse(args); err != nil {
		return err
	}
	mutation := "markPullRequestReadyForReview"
	if *undo {
		mutation = "convertPullRequestToDraft"
	}
	_, err := c.mutate(mutation, object{"pullRequestId": "PR_" + flags.Arg(0)})
	return err
}

// mutate returns the URL of the pull request that it changed.
func (c client) mutate(name string, input object) (string, error) {
	request, err := json.Marshal(object{
		"query": "mutation($input: Input!) { result: " + name + "(input: $input) { pullRequest { url } } }", "variables": object{"input": input},
	})
	if err != nil {
		return "", err
	}
	out, err := c.send(http.MethodPost, "graphql", bytes.NewReader(request))
	if err != nil {
		return "", err
	}
	var reply struct {
		Data struct {
			Result struct{ PullRequest struct{ URL string } }
		}
	}
	err = json.Unmarshal(out, &reply)
	return reply.Data.Result.PullRequest.URL, err
}

// send words its errors as gh does, since that is all a caller has to go by.
func (c client) send(method, path string, body io.Reader) ([]byte, error) {
	req, err := http.NewRequest(method, c.address+"/"+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "token "+c.token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	out, err := io.ReadAll(resp.Body)
	var reply struct {
		Message string
		Errors  []struct{ Message string }
	}
	_ = json.Unmarshal(out, &reply) // a log is no JSON, and has no errors to report
	switch {
	case resp.StatusCode >= http.StatusBadRequest:
		return out, fmt.Errorf("%s (HTTP %d)", reply.Message, resp.StatusCode)
	case len(reply.Errors) > 0:
		return out, errors.New(reply.Errors[0].Message)
	}
	return out, err
}
