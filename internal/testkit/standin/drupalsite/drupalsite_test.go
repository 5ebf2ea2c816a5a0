//go:build drupal

package drupalsite

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin"
	"ralph/internal/testkit/standin/ddevsim"
)

func TestMain(m *testing.M) {
	standin.Programs{"ddev": ddevsim.Main}.Dispatch()
	os.Exit(m.Run())
}

func TestDrupalAnswersAsItDoesUnderDDEV(t *testing.T) {
	repo, bin := gittest.New(t, gittest.Files{"README.md": "shop\n"}), t.TempDir()
	site := Start(t, bin, repo.Dir, Options{Folder: "app"})
	repo.Commit("Add Drupal", nil)

	if status, page := site.Get("/user/login"); status != http.StatusOK || !strings.Contains(page, "Shop") {
		t.Errorf("the login page: %d\n%s", status, page)
	}
	const kernelTest = "phpunit -c app/web/core app/web/core/tests/Drupal/KernelTests/Core/Site/SettingsRewriteTest.php"
	if out, err := ddevsim.Run(bin, repo.Dir, "exec", kernelTest); err == nil {
		t.Errorf("a kernel test ran without SIMPLETEST_DB:\n%s", out)
	}
	if out := site.DDEV("exec", "SIMPLETEST_DB=mysql://db:db@db/db "+kernelTest); !strings.Contains(out, "OK (") {
		t.Errorf("the kernel test printed:\n%s", out)
	}
	site.DDEV("exec", `cd "$DDEV_COMPOSER_ROOT" && composer install`)
	site.DDEV("drush", "deploy", "-y")
	if changed := repo.Git("status", "--short"); changed != "" {
		t.Errorf("using the site changed files:\n%s", changed)
	}
}
