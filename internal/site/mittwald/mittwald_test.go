package mittwald

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/sandbox/host"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/mwsim"
	"ralph/internal/work"
)

func TestMain(m *testing.M) {
	standin.Programs{"mw": mwsim.Main}.Dispatch()
	os.Exit(m.Run())
}

func TestDumpAndCheck(t *testing.T) {
	t.Parallel()
	const knownHost = "ssh.example.test ssh-ed25519 AAAA"
	dump := mwsim.Dump("CREATE TABLE node;")
	type setup struct {
		config.Mittwald
		config.Credentials
		sim mwsim.Config
	}
	for name, c := range map[string]struct {
		change func(*setup)
		kind   work.FaultKind
		says   string
	}{
		"with drush":         {change: func(*setup) {}},
		"by database id":     {change: func(s *setup) { s.DatabaseID = mwsim.DatabaseID }},
		"a pasted key":       {change: func(s *setup) { s.MittwaldSSHKey = strings.TrimSpace(strings.ReplaceAll(mwsim.Key, "\n", "\r\n")) }},
		"a known host":       {change: func(s *setup) { s.sim.KnownHost, s.KnownHosts = knownHost, "\r\n"+knownHost+"\r\n" }},
		"an unknown host":    {func(s *setup) { s.sim.KnownHost = knownHost }, work.Broken, "mittwald.known-hosts"},
		"a bad token":        {func(s *setup) { s.MittwaldAPIToken = "expired" }, work.Credential, config.MittwaldAPIToken},
		"no key":             {func(s *setup) { s.MittwaldSSHKey = "" }, work.Credential, config.MittwaldSSHKey},
		"another app":        {func(s *setup) { s.AppID = "a-other" }, work.Broken, "404"},
		"an id like a flag":  {func(s *setup) { s.AppID = "--help" }, work.Usage, "mittwald.app-id"},
		"an id like a shell": {func(s *setup) { s.DatabaseID = "$(true)" }, work.Usage, "mittwald.database-id"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := setup{config.Mittwald{AppID: mwsim.AppID}, config.Credentials{MittwaldAPIToken: mwsim.Token, MittwaldSSHKey: mwsim.Key}, mwsim.Config{Dump: dump}}
			c.change(&s)
			site := New(s.Mittwald, sandbox(t, s.sim, s.Credentials))
			path, dumpErr := site.Dump(t.Context(), t.TempDir())
			for _, err := range []error{dumpErr, site.Check(t.Context())} {
				if work.KindOf(err) != c.kind || err != nil && !strings.Contains(err.Error(), c.says) {
					t.Fatalf("got %v, want a %q fault that says %q", err, c.kind, c.says)
				}
			}
			if got, _ := os.ReadFile(path); dumpErr == nil && !bytes.Equal(got, dump) {
				t.Errorf("the dump is %q", got)
			}
		})
	}
}

func TestDumpThatFailsAtItsEndIsAnError(t *testing.T) {
	t.Parallel()
	box := sandbox(t, mwsim.Config{Dump: mwsim.Dump("CREATE TABLE node;"), Fails: true}, config.Credentials{MittwaldAPIToken: mwsim.Token, MittwaldSSHKey: mwsim.Key})
	if _, err := New(config.Mittwald{AppID: mwsim.AppID}, box).Dump(t.Context(), t.TempDir()); err == nil {
		t.Error("got no error")
	}
}

func sandbox(t *testing.T, sim mwsim.Config, credentials config.Credentials) host.Sandbox {
	bin := t.TempDir()
	if err := mwsim.Install(bin, sim); err != nil {
		t.Fatal(err)
	}
	return host.Sandbox{Root: t.TempDir(), Environ: []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "CI=true"}, PassEnv: []string{"CI"}, Credentials: credentials}
}

func TestWithKeyFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for name, text := range map[string]string{"key": mwsim.Key, "key.pub": "ssh-ed25519 AAAA"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ set, file, want string }{
		{"", "key", mwsim.Key}, {"from the environment", "missing", "from the environment"}, {"", "missing", ""}, {"", "key.pub", ""},
	} {
		got, err := WithKeyFile(config.Credentials{MittwaldSSHKey: c.set}, config.Mittwald{SSHKeyFile: filepath.Join(dir, c.file)})
		if got.MittwaldSSHKey != c.want || (work.KindOf(err) == work.Usage) != (c.want == "") {
			t.Errorf("%+v: got %q, %v", c, got.MittwaldSSHKey, err)
		}
	}
}
