//go:build site

package e2e

import (
	"fmt"
	"image/png"
	"maps"
	"os"
	"os/exec"
	"strings"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/ghsim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/mwsim"
	"ralph/internal/testkit/standin/phpsite"
	"ralph/internal/testkit/standin/servers"
	"ralph/internal/work"
)

// startShop serves the world's checkout, and has the agent build the shop's story test first.
func startShop(t *testing.T, w *World) (*servers.Site, claudesim.Rule) {
	w.Setenv("RALPH_GATE", phpsite.Gate)
	w.Story("SHOP-1", "SHOP-2")
	change := phpsite.RedTest()
	maps.Copy(change, phpsite.Fix())
	return phpsite.Start(t, w.Bin, w.Repo.Dir), claudesim.Rule{Phase: work.PhaseImplement, Task: "SHOP-2", Write: change}
}

func TestSiteStoryGoesFromRedToGreenAndLeavesNoDataForTheNext(t *testing.T) {
	OnBothRuntimes(t, Options{Files: phpsite.Files(), Settings: fromMittwald}, func(t *testing.T, w *World) {
		shop, first := startShop(t, w)
		shop.SQL("INSERT INTO products (name) VALUES ('Mine')")
		w.production(phpsite.Schema + "INSERT INTO users VALUES ('customer@example.com');")
		w.Story("SHOP-3", "SHOP-4")
		notes, seen := w.notebook()
		const fixed = "src/Price.php"
		fix := first.Write[fixed]
		first.Write = phpsite.RedTest()
		first.Shell = []string{
			"ddev exec phpunit >/dev/null; echo red $? >>" + notes,
			"cat >" + fixed + " <<'PHP'\n" + fix + "PHP",
			"ddev exec phpunit >/dev/null; echo green $? >>" + notes,
			`ddev mysql -e "INSERT INTO products (name) VALUES ('Leftover'); SELECT name FROM products" >>` + notes,
			"env; ddev exec env",
		}
		second := claudesim.Rule{Phase: work.PhaseImplement, Task: "SHOP-4", Write: gittest.Files{
			"src/Stock.php":       "<?php final class Stock { const OPEN = true; }\n",
			"tests/StockTest.php": "<?php final class StockTest extends PHPUnit\\Framework\\TestCase { function testOpen() { $this->assertTrue(Stock::OPEN); } }\n",
		}, Shell: []string{`ddev mysql -e "SELECT 'next story'; SELECT name FROM products; SELECT mail FROM users" >>` + notes}}
		w.Script(first, second)

		result := w.Ralph("run").Want(0)

		Equal(t, "what the agent saw", seen(), "red 1\ngreen 0\nTea\nLeftover\nnext story\nTea\nuser@localhost.localdomain\n")
		Equal(t, "the pull requests", len(w.GitHub.Pulls()), 2)
		Equal(t, "the developer's products", shop.SQL("SELECT name FROM products"), "Tea\nMine")
		everything := fmt.Sprint(w.Artifacts(), w.Journal(), w.GitHub.Pulls(), w.Comments("SHOP-1"), w.Comments("SHOP-2"), result.Output())
		Contains(t, "the artifacts", everything, "Failed asserting that two strings are identical", "OK (2 tests", "DDEV_SITENAME=shop")
		for _, call := range w.Calls() {
			everything += fmt.Sprint(call.Env, call.Prompt)
		}
		for _, secret := range []string{mwsim.Token, strings.Fields(mwsim.Key)[3], jirasim.Token, ghsim.Token, config.MittwaldAPIToken + "=", "customer@"} {
			if strings.Contains(everything, secret) {
				t.Errorf("%q got out", secret)
			}
		}
	})
}

func TestSiteIsLoadedInABrowserFromTheAgentsSide(t *testing.T) {
	OnBothRuntimes(t, Options{Files: phpsite.Files(), Settings: `front-end = ["src/Price.php"]`}, func(t *testing.T, w *World) {
		shop, implement := startShop(t, w)
		notes, seen := w.notebook()
		address := fmt.Sprintf("%s:%d", phpsite.Hostname, shop.Config.Router.HTTPPort)
		w.Script(implement, claudesim.Rule{Phase: work.PhaseCheck, Shell: []string{browser(t) + `
			agent-browser open http://` + address + `/
			agent-browser fill '#name' Coffee
			agent-browser click '#add'
			agent-browser wait --text Coffee
			agent-browser get text body >` + notes + `
			agent-browser screenshot "$RALPH_JOB_OUT/shop.png"
			agent-browser close`}})

		w.Ralph("run").Want(0)

		Contains(t, "the page", seen(), "Sample shop at "+address, "Tea: 4,50 EUR", "Coffee: 1,00 EUR")
		Contains(t, "check's prompt", w.Calls(work.PhaseCheck)[0].Prompt, "https://"+phpsite.Hostname, "/cart", "/user/reset/")
		Equal(t, "the developer's products", shop.SQL("SELECT name FROM products"), "Tea")
		for path, data := range w.Artifacts() {
			if _, err := png.Decode(strings.NewReader(data)); err == nil && strings.HasSuffix(path, "shop.png") {
				return
			}
		}
		t.Error("no screenshot is among the artifacts")
	})
}

// browser returns the shell line that sets agent-browser up. The site's name resolves to 127.0.0.1,
// as it does in public DNS, without a look-up.
func browser(t *testing.T) string {
	chromium, err := exec.LookPath("chromium")
	if err == nil {
		_, err = exec.LookPath("agent-browser")
	}
	if err != nil {
		t.Fatalf("this test needs Debian's chromium and npm's agent-browser: %v", err)
	}
	dir, err := os.MkdirTemp("/tmp", "browser-") // a test's own folder is too long for a socket's name
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	args := "--disable-gpu,--disable-quic,--no-first-run,--disable-background-networking,--disable-component-update,--disable-sync," +
		"--no-proxy-server,--host-resolver-rules=MAP " + phpsite.Hostname + " 127.0.0.1"
	if os.Geteuid() == 0 {
		args += ",--no-sandbox"
	}
	return fmt.Sprintf("export HOME=%[1]q TMPDIR=%[1]q XDG_RUNTIME_DIR=%[1]q AGENT_BROWSER_EXECUTABLE_PATH=%q AGENT_BROWSER_ARGS=%q", dir, chromium, args)
}
