//go:build drupal

package e2e

import (
	"os"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/drupalsite"
	"ralph/internal/work"
)

// The gate here asks the live site, so the database and the caches could help or hinder every proof.
func TestDrupalOnlyTheFilesCountOnALiveSite(t *testing.T) {
	w := New(t, Options{Settings: `prepare = ["ddev drush deploy -y"]` + "\nattempts = 4"})
	site := drupalsite.Start(t, w.Bin, w.Repo.Dir, drupalsite.Options{})
	site.DDEV("drush", "config:set", "-y", "system.performance", "cache.page.max_age", "3600")
	site.DDEV("drush", "config:export", "-y")
	w.Push(nil)
	w.Story("SHOP-1", "SHOP-2")

	fetch := func(page string) string { return `ddev exec 'curl -fsS "$DDEV_PRIMARY_URL` + page + `"'` }
	module := gittest.Files{
		"web/modules/custom/hours/hours.info.yml": "name: Hours\ntype: module\ncore_version_requirement: '>=10'\n",
		"web/modules/custom/hours/hours.routing.yml": "hours:\n  path: /hours\n  defaults: {_controller: '\\Drupal\\hours\\Page::show'}\n" +
			"  requirements: {_access: 'TRUE'}\n",
		"web/modules/custom/hours/src/Page.php": "<?php\nnamespace Drupal\\hours;\nclass Page { public function show() { return ['#markup' => 'Open all day']; } }\n",
		"tests/hours_test.sh":                   fetch("/user/login") + " >/dev/null\n",
	}
	enable := []string{"ddev drush pm:install -y hours", "ddev drush config:export -y"}
	w.Script(
		claudesim.Rule{Phase: work.PhaseImplement, Iteration: 1, Shell: []string{"ddev drush role:create editor Editor"}},
		claudesim.Rule{Phase: work.PhaseImplement, Iteration: 2, Write: gittest.Files{
			"config/sync/user.role.broken.yml": "uuid: 0b1e2f6a-5c1d-4a8e-9d3b-7f4c2a6e8b10\nid: broken\nlabel: Broken\ndependencies:\n  module: [missing]\n",
		}},
		claudesim.Rule{Phase: work.PhaseImplement, Iteration: 3, Write: module, Shell: append([]string{"rm config/sync/user.role.broken.yml"}, enable...)},
		// The agent's own look at the page puts it into the page cache.
		claudesim.Rule{Phase: work.PhaseImplement, Write: gittest.Files{"tests/hours_test.sh": fetch("/hours") + " | grep -q 'Open all day'\n"}, Shell: []string{fetch("/hours")}},
		claudesim.Rule{Phase: work.PhaseCheck, Shell: []string{fetch("/hours") + " | grep -o 'Open all day' >'" + w.Bin + "/seen'"}},
	)

	result := waitLong(w.Start("run")).Want(0, "user.role.editor were only in the database", "a prepare command failed", "so they prove nothing", "attempt 4: committed")

	t.Log(result.Stdout)
	seen, err := os.ReadFile(w.Bin + "/seen")
	w.must(err)
	Equal(t, "what check saw", string(seen), "Open all day\n")
	w.WantAtRest()
}
