package jirasim

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"ralph/internal/testkit/standin"
)

// Install makes this executable callable as dir/acli, talking to the server at an http address.
// The executable must dispatch that name to Main.
func Install(dir, address string) error {
	return cmp.Or(standin.Install(dir, "acli"), standin.SaveAddress(dir, "acli", address))
}

// Main is the acli program.
func Main() int {
	if err := runACLI(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "✗ Error:", err)
		return 1
	}
	return 0
}

// acli is one run of the program. Its login is what it keeps under HOME.
type acli struct {
	Email, Token string
	address      string
	flags        *flag.FlagSet
}

func runACLI(args []string) error {
	address, err := standin.Address()
	if err != nil {
		return err
	}
	a := &acli{address: address, flags: flag.NewFlagSet("acli", flag.ContinueOnError)}
	for _, c := range []struct {
		words, values, switches string
		run                     func() error
	}{
		{"jira auth login", "site email", "token", a.login},
		{"jira workitem search", "jql fields limit", "paginate json", a.search},
		{"jira workitem view", "fields", "json", a.view},
		{"jira workitem transition", "key status", "yes json", a.bulk(a.transition)},
		{"jira workitem assign", "key assignee", "remove-assignee yes json", a.bulk(a.assign)},
		{"jira workitem edit", "key labels", "yes json", a.bulk(a.edit)},
		{"jira workitem comment create", "key body-file", "json", a.bulk(func() error { return a.comment("POST", "body-file") })},
		{"jira workitem comment update", "key id body-adf", "", func() error { return a.comment("PUT", "body-adf") }},
		{"jira workitem comment delete", "key id", "", func() error { return a.call("DELETE", a.path("comment/"+a.flag("id")), nil, nil) }},
	} {
		words := strings.Fields(c.words)
		if len(args) <= len(words) || !slices.Equal(args[:len(words)], words) {
			continue
		}
		for name := range strings.FieldsSeq(c.values) {
			a.flags.String(name, "", "")
		}
		for name := range strings.FieldsSeq(c.switches) {
			a.flags.Bool(name, false, "")
		}
		if args = args[len(words):]; words[2] == "view" { // the one command whose key is no flag
			args = slices.Concat(args[1:], args[:1])
		}
		if err := a.flags.Parse(args); err != nil {
			return err
		}
		if saved, _ := os.ReadFile(loginFile()); words[1] != "auth" && json.Unmarshal(saved, a) != nil {
			return errors.New("unauthorized: use 'acli jira auth login' to authenticate")
		}
		return c.run()
	}
	return fmt.Errorf("the stand-in does not know %q", args)
}

func loginFile() string { return filepath.Join(os.Getenv("HOME"), ".config/acli/jira_config.yaml") }

func (a *acli) flag(name string) string { return a.flags.Lookup(name).Value.String() }

func (a *acli) path(rest string) string { return "issue/" + a.flag("key") + "/" + rest }

func (a *acli) login() error {
	token, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	a.Email, a.Token = a.flag("email"), strings.TrimSpace(string(token))
	if err := a.call("GET", "myself", nil, nil); err != nil {
		return err
	}
	saved, err := json.Marshal(a)
	return errors.Join(err, os.MkdirAll(filepath.Dir(loginFile()), 0o700), os.WriteFile(loginFile(), saved, 0o600))
}

func (a *acli) search() error {
	for field := range strings.SplitSeq(a.flag("fields"), ",") {
		if !slices.Contains(strings.Fields("issuetype key assignee priority status summary labels description reporter"), field) {
			return fmt.Errorf("field '%s' is not allowed", field)
		}
	}
	// Without --paginate or --limit it stops early, and says nothing.
	query := url.Values{"jql": {a.flag("jql")}, "fields": {a.flag("fields")}, "maxResults": {cmp.Or(a.flag("limit"), "30")}}
	all := []json.RawMessage{}
	for {
		var page struct {
			Issues        []json.RawMessage
			NextPageToken string
		}
		if err := a.call("GET", "search/jql?"+query.Encode(), nil, &page); err != nil {
			return err
		}
		all = append(all, page.Issues...)
		if a.flag("paginate") != "true" || page.NextPageToken == "" || page.NextPageToken == query.Get("nextPageToken") {
			return json.NewEncoder(os.Stdout).Encode(all)
		}
		query.Set("nextPageToken", page.NextPageToken)
	}
}

func (a *acli) view() error {
	var issue json.RawMessage
	if err := a.call("GET", "issue/"+a.flags.Arg(0)+"?fields="+a.flag("fields"), nil, &issue); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(issue)
}

// bulk reports a refusal in its output alone, and exits 0.
func (a *acli) bulk(action func() error) func() error {
	return func() error {
		if a.flags.Lookup("yes") != nil && a.flag("yes") != "true" {
			return errors.New("the real acli would wait for a confirmation here")
		}
		result, successes := object{"status": "SUCCESS", "id": a.flag("key")}, 1
		if err := action(); err != nil {
			result["status"], result["message"], successes = "FAILURE", err.Error(), 0
		}
		return json.NewEncoder(os.Stdout).Encode(object{"results": []object{result}, "totalCount": 1, "successCount": successes})
	}
}

// transition knows a status only by its name in the account's language.
func (a *acli) transition() error {
	var reply struct {
		Transitions []struct {
			ID string
			To struct{ Name string }
		}
	}
	if err := a.call("GET", a.path("transitions"), nil, &reply); err != nil {
		return err
	}
	for _, t := range reply.Transitions {
		if strings.EqualFold(t.To.Name, a.flag("status")) {
			return a.call("POST", a.path("transitions"), object{"transition": object{"id": t.ID}}, nil)
		}
	}
	return errors.New("No allowed transitions found for given status") //nolint:staticcheck // the real program's words
}

func (a *acli) edit() error {
	var labels []object
	for label := range strings.SplitSeq(a.flag("labels"), ",") {
		labels = append(labels, object{"add": label})
	}
	return a.call("PUT", "issue/"+a.flag("key"), object{"update": object{"labels": labels}}, nil)
}

func (a *acli) assign() error {
	if a.flag("remove-assignee") == "true" {
		return a.call("PUT", a.path("assignee"), object{"accountId": nil}, nil)
	}
	return a.call("PUT", a.path("assignee"), object{"accountId": strings.TrimSuffix(strings.Replace(a.flag("assignee"), "@me", a.Email, 1), domain)}, nil)
}

func (a *acli) comment(method, fileFlag string) error {
	body, err := os.ReadFile(a.flag(fileFlag))
	if err != nil {
		return err
	}
	path := "comment"
	if method == http.MethodPut {
		path += "/" + a.flag("id")
	}
	return a.call(method, a.path(path), object{"body": json.RawMessage(body)}, nil)
}

func (a *acli) call(method, path string, body object, into any) error {
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if body == nil {
		data = nil
	}
	req, err := http.NewRequest(method, a.address+"/rest/api/3/"+path, bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.SetBasicAuth(a.Email, a.Token)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode >= http.StatusBadRequest {
		var reply struct {
			ErrorMessages []string
			Errors        map[string]string
		}
		_ = json.NewDecoder(resp.Body).Decode(&reply) // the status is enough
		return errors.New(cmp.Or(strings.Join(slices.AppendSeq(reply.ErrorMessages, maps.Values(reply.Errors)), "; "), "unexpected status "+resp.Status))
	}
	if into == nil {
		return nil
	}
	return json.NewDecoder(resp.Body).Decode(into)
}
