//go:build drupal

package e2e

import (
	"maps"
	"os"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/BurntSushi/toml"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/drupalsite"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

// Drupal, drush, MariaDB, PHPUnit and Claude Code are real in these two. The model, Jira and GitHub are scripted.

func TestDrupalTwoStoriesBecomePullRequestsOnTheHost(t *testing.T) {
	drupalsite.CodeBase(t)
	w := New(t, Options{RealTools: true})
	firstRun(t, w, config.RuntimeHost, func(args ...string) Result { return waitLong(w.Start(args...)) })
}

func TestDrupalTwoStoriesBecomePullRequestsThroughDagger(t *testing.T) {
	drupalsite.CodeBase(t)
	if os.Getenv("RALPH_TEST_IMAGE") == "" {
		t.Skip("`dagger call` was NOT run: that needs an engine, and RALPH_TEST_IMAGE as for `make test-engine`")
	}
	w := unwired(t, Options{})
	w.useRealClaude()
	firstRun(t, w.World, config.RuntimeDagger, w.call)
	Contains(t, "the record of the image", w.artifact("image.txt"), "@sha256:", "claude: "+claudesim.Version)
}

const (
	hours      = "Open from 9 to 18."
	controller = "web/modules/custom/shop/src/Controller/OpeningHoursController.php"
	fieldsSQL  = "SHOW TABLES LIKE 'node\\_\\_field\\_%'"
)

// firstRun goes from a team's project that has never seen ralph to two pull requests. ralph runs one of its commands.
func firstRun(t *testing.T, w *World, runtime string, ralph func(args ...string) Result) {
	w.becomeDrupal()
	w.ddev("drush", "user:create", "developer")
	addDrupalStories(w)

	w.Ralph("init", "--runtime="+runtime, "--jira-url="+w.serve(w.Jira), "--jira-project=SHOP", "--github-repo="+repoName).Want(0, "wrote  ralph.toml")
	w.Push(nil)
	var written struct{ Test []string }
	_, err := toml.Decode(w.Repo.Read(config.FileName), &written)
	w.must(err)
	w.Script(drupalRules(t, written.Test)...)
	ralph("doctor", "--gate").Want(0, "Ready to run")
	t.Log(ralph("run", "--max", "5").Want(0, "SUBTASK_DONE:SHOP-2", "SUBTASK_DONE:SHOP-3", "2 delivered").Stdout)

	pulls := w.GitHub.Pulls()
	if len(pulls) != 2 {
		t.Fatalf("got %d pull requests, want 2", len(pulls))
	}
	Contains(t, "the route's pull request", pulls[0].Body, "/opening-hours")
	Contains(t, "the field's pull request", pulls[1].Body, "/node/add/article")
	Equal(t, "the sub-task", w.Jira.Issue("SHOP-2").Status, jirasim.Done)
	Contains(t, "the first story's comments", w.Comments("SHOP-1"), pulls[0].URL)
	Contains(t, "the second story's comments", w.Comments("SHOP-3"), pulls[1].URL)

	Contains(t, "the first attempt's gate", w.artifact("SHOP-2/slice-1/try-1/proofs/gate.log"), "testVisitorSeesTheHours", "FAILURES!")
	Contains(t, "the second attempt's gate", w.artifact("SHOP-2/slice-1/try-2/proofs/gate.log"), "OK (2 tests")
	Contains(t, "the red proof", w.artifact("SHOP-2/slice-1/try-2/proofs/red.log"), "404", "FAILURES!")
	Contains(t, "the agent's own run of the tests", w.artifact("SHOP-2/slice-1/try-2/implement/transcript.jsonl"), "OK (2 tests")
	Contains(t, "the page that check saw", w.artifact("SHOP-2/slice-1/try-2/check/transcript.jsonl"), hours, "status 200")
	// The second story has its field, and nothing of the first.
	Contains(t, "the site that check saw", w.artifact("SHOP-3/slice-1/try-1/check/transcript.jsonl"), "node__field_subtitle", "status 404")

	// The developer's site is as it was.
	w.WantAtRest()
	Contains(t, "the front page", w.ddev("exec", load("/")), "status 200")
	Contains(t, "the page that is not merged", w.ddev("exec", load("/opening-hours")), "status 404")
	Equal(t, "the developer's fields", w.ddev("drush", "sql:query", fieldsSQL), "node__field_image\nnode__field_tags")
	Equal(t, "the developer's users", w.ddev("drush", "sql:query", "SELECT name FROM users_field_data WHERE uid > 1"), "developer")

	// A reviewer merges both and deploys.
	w.Repo.Git("fetch", "--quiet", "origin")
	w.Repo.Git("merge", "--quiet", "--no-edit", "origin/feature/SHOP-1", "origin/feature/SHOP-3")
	w.ddev("drush", "deploy", "-y")
	Contains(t, "the merged page", w.ddev("exec", load("/opening-hours")), hours, "status 200")
	Contains(t, "the merged fields", w.ddev("drush", "sql:query", fieldsSQL), "node__field_subtitle")
}

// addDrupalStories adds one story with a sub-task and a hub, and one that has neither.
func addDrupalStories(w *World) {
	const table = "## QA Plan\n\n| URL | Action | Expected result |\n|---|---|---|\n"
	ready := []string{"ready-for-agent"}
	w.Jira.SetQuirks(jirasim.Quirks{TeamManaged: true})
	w.Jira.Add(
		jirasim.Issue{Key: "SHOP-1", Summary: "Visitors can see when the shop is open"},
		jirasim.Issue{Key: "SHOP-2", Parent: "SHOP-1", Labels: ready, Summary: "Add the page /opening-hours", Description: "It says: " + hours},
		jirasim.Issue{
			Key: "SHOP-3", Labels: ready, Summary: "Articles have a subtitle",
			Description: "Add a text field.\n\n" + table + "| /node/add/article | Open it as an editor | There is a field Subtitle |\n",
		},
	)
	w.Push(gittest.Files{"docs/stories/SHOP-1-opening-hours.md": "# Opening hours\n\n" + table + "| /opening-hours | Open it as a visitor | " + hours + " |\n"})
}

// drupalRules has the model get the route wrong once, and make the field as people do: on the site, and then by an export.
func drupalRules(t *testing.T, runTests []string) []claudesim.Rule {
	route := drupalFiles(t, "route")
	wrong := maps.Clone(route)
	wrong[controller] = strings.Replace(route[controller], hours, "Closed.", 1)
	showHours := "ddev exec " + shellescape.Quote(load("/opening-hours"))
	return []claudesim.Rule{
		{Phase: work.PhaseImplement, Task: "SHOP-2", Iteration: 1, Write: wrong},
		{Phase: work.PhaseImplement, Task: "SHOP-2", Write: route, Shell: runTests},
		{Phase: work.PhaseCheck, Task: "SHOP-2", Shell: []string{showHours}},
		{Phase: work.PhaseImplement, Task: "SHOP-3", Shell: []string{
			"ddev drush field:create node article --no-interaction --field-name=field_subtitle --field-label=Subtitle " +
				"--field-type=string --field-widget=string_textfield --is-required=0 --cardinality=1",
			"ddev drush config:export -y",
		}},
		{Phase: work.PhaseCheck, Task: "SHOP-3", Shell: []string{"ddev drush sql:query " + shellescape.Quote(fieldsSQL), showHours}},
	}
}
