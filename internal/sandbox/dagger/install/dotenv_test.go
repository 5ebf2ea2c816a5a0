package install

import (
	"regexp"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
)

func TestALineOfTheSitesEnvThatStopsDaggerIsNamedWithoutItsValue(t *testing.T) {
	t.Parallel()
	const syntax, expansion = "NAME=value on one line", "single quotes"
	for _, c := range []struct{ text, blueprint, ownModule string }{
		{"# it's the site's\r\n\r\nexport A='hush$$1'\r\nB=\"${C} <$HOME>\"\r\nC=hush(c;d&e two\r\nD=${E:-x}\r\nF=5$\r\nG=\r\nH", "", ""},
		{"A=1\nexport B=\"hush$$word\"", "line 2: Dagger cannot expand the value of B", ""},
		{"A=$2y$10$hush", expansion, ""},
		{"A=${NOT_SET}", expansion, ""},
		{"A=$(hush)", expansion, expansion},
		{"socket=/hush/mysql.sock", "takes socket as an argument", ""},
		{"A=\"hush\nhush\"", syntax, syntax},
		{"A=hush's", syntax, syntax},
		{"A = hush", syntax, syntax},
		{"\ufeffA=hush", syntax, syntax},
	} {
		for blueprint, want := range map[bool]string{true: c.blueprint, false: c.ownModule} {
			got := strings.Join(envFaults(c.text, []string{"HOME=/home/dev"}, blueprint), "\n")
			if !strings.Contains(got, want) || (got == "") != (want == "") || strings.Contains(got, "hush") || strings.Contains(got, "\n") {
				t.Errorf("%q, blueprint %t: got %q, want %q", c.text, blueprint, got, want)
			}
		}
	}
}

func TestRalphsOwnLinesGiveNoWarningAndATrackedEnvIsReadToo(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"README": "shop\n"})
	install(t, repo, ModuleDir, "dagger.json", ".env")
	if got := plan(t, repo).Warnings(nil); got != nil {
		t.Errorf("got %q", got)
	}
	repo = gittest.New(t, gittest.Files{".env": "A=$B\n"})
	if got := plan(t, repo).Warnings(nil); len(got) != 1 || !strings.Contains(got[0], "`ralph run`") {
		t.Errorf("got %q", got)
	}
}

func TestASettingInEnvIsSaidToHaveNoEffectUnlessItIsExported(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{".env": "RALPH_BUDGET_USD=5\nRALPH_MAX=1\nRALPH_GHTOKEN=env://MINE\n"})
	if got := plan(t, repo).Warnings([]string{"RALPH_MAX=1"}); len(got) != 1 || !strings.HasPrefix(got[0], "RALPH_BUDGET_USD in .env has no effect") {
		t.Errorf("got %q", got)
	}
}

func TestEveryArgumentOfTheModuleIsKnownByItsNameInEnv(t *testing.T) {
	t.Parallel()
	names := regexp.MustCompile(`(?m)^func \(r \*Ralph\) ([A-Z]\w+)\(|^\t([a-z]\w+) \*dagger\.\w+,`).FindAllStringSubmatch(string(archive), -1)
	if len(names) < 20 {
		t.Fatalf("found only %q", names)
	}
	for _, match := range names {
		name := match[2]
		if match[1] != "" {
			name = match[1] + "_SET"
		}
		if !config.IsModuleArgument(name) {
			t.Errorf("the guard would pass over %s in .env", name)
		}
	}
}
