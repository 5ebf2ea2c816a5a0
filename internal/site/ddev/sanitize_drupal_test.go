//go:build drupal

package ddev

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"ralph/internal/config"
	"ralph/internal/git/gittest"
	"ralph/internal/testkit/standin/drupalsite"
	"ralph/internal/testkit/standin/mwsim"
)

// plant uses Drupal's own ways to store personal data. Each value holds "planted" and the place that it is meant for.
const plant = `<?php
use Drupal\user\Entity\User;
$user = User::create(['name' => 'planted_name', 'mail' => 'planted_mail@example.com', 'init' => 'planted_init@example.com', 'status' => 1]);
$user->save();
User::create(['name' => 'user' . $user->id(), 'mail' => 'planted_second@example.com', 'status' => 1])->save();
User::load($user->id());
$node = Drupal\node\Entity\Node::create(['type' => 'article', 'title' => 'planted_content', 'uid' => $user->id()]);
$node->save();
Drupal\comment\Entity\Comment::create([
  'entity_type' => 'node', 'entity_id' => $node->id(), 'field_name' => 'comment', 'subject' => 'Hello', 'status' => 1, 'uid' => 0,
  'name' => 'planted_commenter', 'mail' => 'planted_commenter@example.com', 'homepage' => 'https://example.com/planted_home', 'hostname' => 'planted_host',
])->save();
Drupal\path_alias\Entity\PathAlias::create(['path' => '/user/' . $user->id(), 'alias' => '/users/planted_alias'])->save();
Drupal::logger('user')->notice('Login of planted_log');
Drupal::queue('mail')->createItem('planted_queue');
Drupal::flood()->register('user.failed_login_user', 3600, 'planted_flood');
Drupal::service('user.data')->set('contact', $user->id(), 'note', 'planted_data');
Drupal::keyValueExpirable('form_state')->setWithExpire('form', 'planted_form', 3600);
`

func TestDrupalBaselineKeepsNoPlantedPersonalData(t *testing.T) {
	l := bareLaptop(t, gittest.Files{"plant.php": plant})
	drupal := drupalsite.Start(t, l.bin, l.opts.Root, drupalsite.Options{Profile: "standard"})
	drupal.DDEV("drush", "php:script", filepath.Join(l.opts.Root, "plant.php"))
	drupal.Get("/node/1")
	drupal.SQL("DROP TABLE IF EXISTS sessions; CREATE TABLE webform_submission_data (value TEXT); INSERT INTO webform_submission_data VALUES ('planted_submission')")
	dump := func() (string, []string) {
		sql, err := exec.Command("mariadb-dump", "--no-defaults", "--user=root", "--socket="+drupal.Config.MariaDB, "db").Output()
		must(t, err)
		found := regexp.MustCompile(`planted_[a-z]+`).FindAllString(string(sql), -1)
		slices.Sort(found)
		return string(sql), slices.Compact(found)
	}
	production, planted := dump()
	if len(planted) != 15 {
		t.Fatalf("production holds only %q", planted)
	}
	l.opts.DB.Source, l.opts.DB.File = config.SourceFile, filepath.Join(t.TempDir(), "dump.sql.gz")
	l.opts.DB.Sanitize = append(l.opts.DB.Sanitize, "drush user:create tester")
	must(t, os.WriteFile(l.opts.DB.File, mwsim.Gzip(production), 0o600))
	must(t, os.RemoveAll(filepath.Join(l.opts.Root, "vendor"))) // as on a hosted runner

	site := l.begin()

	if _, left := dump(); !slices.Equal(left, []string{"planted_content", "planted_submission"}) {
		t.Errorf("the baseline holds %q", left)
	}
	if names := drupal.SQL("SELECT name FROM users_field_data WHERE uid > 0 ORDER BY uid"); names != "admin\nuser2\nuser3\ntester" {
		t.Errorf("the users are %q", names)
	}
	if found, err := site.PersonalData(t.Context()); err != nil || !slices.Equal(found.Tables, []string{"webform_submission_data"}) {
		t.Errorf("PersonalData = %+v, %v", found, err)
	}
	link, err := site.LoginLink(t.Context())
	must(t, err)
	if status, page := drupal.Get(regexp.MustCompile(`/user/reset/.*`).FindString(link)); status != http.StatusFound || drupal.SQL("SELECT uid FROM sessions") != "1" {
		t.Errorf("%s did not log in: %d\n%s", link, status, page)
	}
	must(t, site.End(t.Context()))
	if _, back := dump(); !slices.Equal(back, planted) {
		t.Errorf("the developer's database holds %q", back)
	}
}
