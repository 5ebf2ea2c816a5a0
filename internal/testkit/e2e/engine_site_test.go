//go:build engine

package e2e

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/phpsite"
	"ralph/internal/work"
)

// Claude Code, PHPUnit, MariaDB and Chromium are real here. The model and ddev are scripted.
func TestEngineRealClaudeTakesARealSiteFromRedToGreen(t *testing.T) {
	w := onEngine(t, Options{Files: phpsite.Files()})
	w.useRealClaude()
	w.Setenv("RALPH_GATE", phpsite.Gate)
	w.Setenv("RALPH_FRONT_END", "src/**")
	w.Setenv("RALPH_NO_DESLOP", "true")
	shop := phpsite.Start(t, w.Bin, w.Repo.Dir)
	url := fmt.Sprintf("https://%s:%d/", phpsite.Hostname, shop.Config.Router.HTTPSPort)
	const products = `ddev mysql -e "SELECT name FROM products"`

	price := phpsite.RedTest()
	maps.Copy(price, phpsite.Fix())
	w.script(
		claudesim.Rule{Phase: work.PhaseImplement, Task: "SHOP-2", Write: price, Shell: []string{
			`ddev mysql -e "INSERT INTO products (name, cents) VALUES ('Cocoa', 300)"; ` + products + w.tell("first"),
		}},
		claudesim.Rule{Phase: work.PhaseCheck, Task: "SHOP-2", Shell: []string{
			`cd "$RALPH_JOB_OUT"; curl -sS ` + url + ` >curl.txt 2>&1
			export AGENT_BROWSER_ARGS=--no-sandbox,--disable-background-networking,--disable-component-update,--disable-sync,--disable-quic
			{ agent-browser open ` + url + `; agent-browser get text body; agent-browser screenshot "$PWD/shop.png"; } >browser.txt 2>&1`,
		}},
		claudesim.Rule{Phase: work.PhasePlan, Task: "SHOP-4", Shell: []string{products + w.tell("second")}, Answer: claudesim.JSON(work.Plan{
			Criteria: []string{"It is described"}, Slices: []work.Slice{{Title: "describe the shop", Type: work.Docs, Covers: []int{1}}},
		})},
		claudesim.Rule{Phase: work.PhaseImplement, Task: "SHOP-4", Write: map[string]string{"docs/shop.md": "A shop.\n"}},
	)
	w.Story("SHOP-1", "SHOP-2")
	w.Story("SHOP-3", "SHOP-4")
	w.call("run", "--max", "5").Want(0, "SUBTASK_DONE:SHOP-2", "SUBTASK_DONE:SHOP-4")

	Equal(t, "the pull requests", len(w.GitHub.Pulls()), 2)
	Contains(t, "PHPUnit's logs, red and green", fmt.Sprint(w.Artifacts()), "FAILURES!", "OK (2 tests")
	Contains(t, "the first story's data", w.told("first"), "Cocoa")
	if second := w.told("second"); !strings.Contains(second, "Tea") || strings.Contains(second, "Cocoa") {
		t.Errorf("the second story saw %q", second)
	}
	Equal(t, "the developer's data", shop.SQL("SELECT name FROM products"), "Tea")
	for _, client := range []string{"curl.txt", "browser.txt"} {
		Contains(t, client, w.artifact(client), "Sample shop at "+phpsite.Hostname, "4,50 EUR")
	}
	Contains(t, "the screenshot", w.artifact("shop.png")[:4], "PNG")
	w.WantAtRest()
}
