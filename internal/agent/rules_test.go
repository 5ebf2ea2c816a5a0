package agent

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/config"
	"ralph/internal/work"
)

func TestPhasesThatWriteGetTheProjectsToolchain(t *testing.T) {
	t.Parallel()
	const manifest = "\ufeff" + `{"scripts": {"build": "tsc", "deploy": "x", "build:publish": "x"}, "devDependencies": {"prettier": "3"}}`
	for _, c := range []struct {
		file, text, gate string
		ddev             bool
		may, mayNot      string
	}{
		{file: "go.mod", may: "go test,go get,gofmt", mayNot: "go install,go env,cargo test,ddev"},
		{file: "Cargo.toml", may: "cargo add,cargo fmt", mayNot: "cargo publish,cargo install"},
		{file: "package.json", text: manifest, may: "npm install,npm run build,npx prettier", mayNot: "npm run deploy,npm run build:publish,npx tsc"},
		{file: "web/package.json", text: manifest, gate: "cd web && npm run ci", may: "npm run build"},
		{file: "setup.py", gate: "/usr/bin/python3 -m pytest -q tests", may: "/usr/bin/python3 -m pytest,ruff", mayNot: "pip,python3 -m pip"},
		{file: "setup.py", gate: ".venv/bin/python -m unittest discover", may: ".venv/bin/python -m unittest,.venv/bin/python -m pip"},
		{file: "composer.json", may: "composer require,vendor/bin/phpunit"},
		{file: "composer.json", ddev: true, mayNot: "composer require"},
		{file: "Makefile", text: "fmt:\r\n\tx\r\nrelease: fmt\r\nbuild:=1\r\n", may: "make fmt", mayNot: "make release,make build"},
	} {
		a, err := New(Options{Settings: config.Defaults().Agent, Gate: []string{c.gate}, DDEV: c.ddev, Files: fstest.MapFS{c.file: {Data: []byte(c.text)}}})
		must(t, err)
		for _, phase := range work.Phases() {
			for command := range strings.SplitSeq(c.may+","+c.mayNot, ",") {
				want := phase.Writes() && command != "" && slices.Contains(strings.Split(c.may, ","), command)
				if got := slices.Contains(a.hostRules(work.Call{Phase: phase}), bashRule(command)); got != want {
					t.Errorf("with %s, %s may run %q: %v", c.file, phase, command, got)
				}
			}
		}
	}
}

func TestADenialComesWithTheLineThatWouldAllowIt(t *testing.T) {
	t.Parallel()
	opts := Options{Settings: config.Defaults().Agent, Gate: []string{"make test"}}
	opts.Settings.AllowedTools = []string{"WebSearch"}
	a, err := New(opts)
	must(t, err)
	bash := func(command string) string {
		return fmt.Sprintf(`{"tool_name":"Bash","tool_input":{"command":%q}}`, command)
	}
	for denials, want := range map[string]string{
		bash("cd web && make docs V=1 | tail; make test"):          `allowed-tools = ["WebSearch", "Bash(make docs *)"]`,
		bash("python3 -m tox -e a") + "," + bash("python3 -m tox"): `allowed-tools = ["WebSearch", "Bash(python3 -m tox *)"]`,
		`{"tool_name":"WebFetch","tool_input":{"url":"x"}}`:        `allowed-tools = ["WebSearch", "WebFetch"]`,
		bash("git stash"):           "in fix, the agent was not allowed to use `git stash`",
		bash("make test >/etc/log"): "in fix, the agent was not allowed to use `make test >/etc/log`",
		`{"tool_name":"Write","tool_input":{"file_path":"/etc/a"}}`: "in fix, the agent was not allowed to use `Write /etc/a`",
		"": "",
	} {
		r := &claudeReader{request: requestFor(t, opts, work.Call{Phase: work.PhaseFix})}
		r.line([]byte(`{"type":"result","permission_denials":[` + denials + `]}`))
		if got := a.denied(r.call, r.denials); !strings.HasSuffix(got, want) || (got == "") != (want == "") {
			t.Errorf("%s gave %q, want it to end %q", denials, got, want)
		}
	}
}
