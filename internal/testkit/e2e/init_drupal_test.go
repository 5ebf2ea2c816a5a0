//go:build drupal

package e2e

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/drupalsite"
	"ralph/internal/work"
)

func greetingModule(dir, want string) gittest.Files {
	return gittest.Files{
		dir + "/greeting.info.yml": "name: Greeting\ntype: module\ncore_version_requirement: '>=10'\n",
		dir + "/greeting.module":   "<?php\nfunction greeting_text() {\n  return 'Hello';\n}\n",
		dir + "/tests/src/Kernel/GreetingTest.php": `<?php
namespace Drupal\Tests\greeting\Kernel;

/** @group greeting */
class GreetingTest extends \Drupal\KernelTests\KernelTestBase {
  protected static $modules = ['greeting'];

  public function testText(): void {
    $this->assertSame('` + want + `', greeting_text());
  }
}
`,
	}
}

const (
	functionalTest = `<?php
namespace Drupal\Tests\greeting\Functional;

/** @group greeting */
class LoginPageTest extends \Drupal\Tests\BrowserTestBase {
  protected $defaultTheme = 'stark';

  public function testPage(): void {
    $this->drupalGet('user/login');
    $this->assertSession()->statusCodeEquals(200);
  }
}
`
	browserTest = `<?php
namespace Drupal\Tests\greeting\FunctionalJavascript;

/** @group greeting */
class ClickTest extends \Drupal\Tests\UnitTestCase {
  public function testClick(): void {
    $this->fail('There is no WebDriver.');
  }
}
`
	ownPHPUnitConfig = `<phpunit bootstrap="web/core/tests/bootstrap.php">
  <php><env name="SIMPLETEST_DB" value=""/></php>
  <testsuites><testsuite name="own"><directory>web/modules/custom</directory></testsuite></testsuites>
</phpunit>`
)

func TestDrupalPassesAndFailsTheGateThatInitWrites(t *testing.T) {
	for name, folder := range map[string]string{"at the root": "", "under composer_root": "app"} {
		t.Run(name, func(t *testing.T) {
			drupalsite.CodeBase(t)
			w := New(t, Options{})
			site := drupalsite.Start(t, w.Bin, w.Repo.Dir, drupalsite.Options{Folder: folder})
			in := func(name string) string { return path.Join(folder, name) }
			initAgain := func() {
				w.must(os.Remove(filepath.Join(w.Repo.Dir, "ralph.toml")))
				w.Ralph("init", "--runtime=host").Want(0, "Found: Drupal")
				w.Push(nil)
			}
			doctor := func(code int, texts ...string) {
				t.Helper()
				w.Ralph("doctor", "--gate", "--no-pr").Want(code, texts...)
				w.WantAtRest()
			}
			w.Repo.Write(gittest.Files{in(".gitignore"): strings.ReplaceAll(w.Repo.Read(in(".gitignore")), "/web/sites/simpletest/\n", "")})
			initAgain()
			doctor(0, "the gate pass") // with no custom module
			Equal(t, "what the gate left for git", w.Repo.Git("for-each-ref", "refs/ralph"), "")

			// A new module with a kernel test, which configuration enables.
			module, extensions := in("web/modules/custom/greeting"), in("config/sync/core.extension.yml")
			w.Repo.Write(gittest.Files{extensions: strings.Replace(w.Repo.Read(extensions), "\nmodule:\n", "\nmodule:\n  greeting: 0\n", 1)})
			w.Push(greetingModule(module, "Goodbye"))
			w.Ralph("doctor", "--gate", "--no-pr", "--prepare=").Want(work.ExitError, "Failed asserting that two strings are identical")
			Equal(t, "the module is still enabled", strings.Contains(site.SQL("SELECT data FROM config WHERE name = 'core.extension'"), "greeting"), false)

			w.Repo.Write(greetingModule(module, "Hello"))
			w.Repo.Write(gittest.Files{module + "/tests/src/FunctionalJavascript/ClickTest.php": browserTest})
			if folder != "" {
				w.Repo.Write(gittest.Files{in("phpunit.xml"): ownPHPUnitConfig})
			} else if os.Geteuid() == 0 { // only then is the site at http://web
				w.Repo.Write(gittest.Files{module + "/tests/src/Functional/LoginPageTest.php": functionalTest})
			}
			initAgain()
			doctor(0, "the gate pass")

			w.Push(gittest.Files{extensions: strings.Replace(w.Repo.Read(extensions), "greeting: 0", "missing: 0", 1)})
			w.Ralph("doctor", "--gate", "--no-pr", "--prepare=").Want(work.ExitError, "`ddev drush config:import -y` exited 1")
		})
	}
}
