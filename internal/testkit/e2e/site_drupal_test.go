//go:build drupal

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/drupalsite"
	"ralph/internal/work"
)

// siteWithModule returns a world whose Drupal needs the module banner, which Composer has installed.
func siteWithModule(t *testing.T) (*World, *drupalsite.Site) {
	w := New(t, Options{Settings: `prepare = ["ddev composer install", "ddev drush deploy -y"]`})
	site := drupalsite.Start(t, w.Bin, w.Repo.Dir, drupalsite.Options{})
	w.Repo.Write(gittest.Files{
		"packages/banner/composer.json":       `{"name": "example/banner", "type": "drupal-module", "version": "1.0.0"}`,
		"packages/banner/banner.info.yml":     "name: Banner\ntype: module\ncore_version_requirement: '>=10'\n",
		"packages/banner/banner.services.yml": "services:\n  banner:\n    class: Drupal\\banner\\Banner\n    tags: [{name: event_subscriber}]\n",
		"packages/banner/src/Banner.php": `<?php
namespace Drupal\banner;
class Banner implements \Symfony\Component\EventDispatcher\EventSubscriberInterface {
  public static function getSubscribedEvents(): array { return ['kernel.request' => 'show']; }
  public function show() {}
}
`,
	})
	site.DDEV("composer", "config", "repositories.banner", `{"type": "path", "url": "packages/banner", "options": {"symlink": false}}`)
	site.DDEV("composer", "require", "--no-audit", "example/banner:1.0.0")
	site.DDEV("drush", "pm:install", "-y", "banner")
	site.DDEV("drush", "config:export", "-y")
	w.Repo.Commit("Add Drupal", nil)
	w.Repo.Git("push", "--quiet", "origin", "develop")
	return w, site
}

func TestDrupalSiteWorksAfterAStoryRemovesAModule(t *testing.T) {
	w, site := siteWithModule(t)
	remove := withShell(Honest(), "ddev drush pm:uninstall -y banner", "ddev drush config:export -y", "ddev composer remove --no-audit example/banner")
	wantLoading := func(when string) {
		t.Helper()
		if status, page := site.Get("/user/login"); status != http.StatusOK {
			t.Fatalf("%s the site answers %d:\n%s", when, status, page)
		}
	}
	wantWorking := func(when string) {
		t.Helper()
		wantLoading(when)
		Equal(t, "the modules "+when, site.DDEV("drush", "pm:list", "--status=enabled", "--no-core", "--field=name"), "banner")
		w.WantAtRest()
	}

	w.Story("SHOP-1", "SHOP-2")
	w.Script(remove)
	w.Ralph("run").Want(0)
	Contains(t, "the story's change", w.OriginGit("diff", "develop", "feature/SHOP-1", "--", "composer.json"), `-        "example/banner"`)
	wantWorking("after a delivered story")

	w.Story("SHOP-3", "SHOP-4")
	w.Script(withShell(Red("SHOP-4", 0), "! grep -q example/banner composer.json || ddev composer remove --no-audit example/banner"))
	w.Ralph("run", "--attempts", "1").Want(3)
	wantWorking("after a blocked story")

	// The story's branch stays checked out. Its composer.lock still lists the module, which vendor/ lacks.
	w.Story("SHOP-5", "SHOP-6")
	held, pause := w.Pause(claudesim.Rule{Phase: work.PhaseImplement, Shell: []string{
		"ddev composer remove --no-audit example/banner", "git checkout composer.json composer.lock",
	}})
	w.Script(held)
	run := w.Start("story", "SHOP-5")
	pause.Await()
	if _, err := os.Stat(filepath.Join(w.Repo.Dir, "web/modules/contrib/banner")); err == nil {
		t.Fatal("the module is still installed")
	}
	run.End(os.Interrupt).Want(4, "composer install")
	wantLoading("after Ctrl-C")

	w.Script(remove, claudesim.Rule{Phase: work.PhaseReview, Fault: claudesim.BadKey})
	w.Ralph("story", "SHOP-5").Want(1)
	wantLoading("after an error, on the branch without the module")
}
