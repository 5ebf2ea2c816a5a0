// Package drupalsite installs a real Drupal in a test's project, behind the stand-in for ddev. The code comes from
// the folder in RALPH_TEST_DRUPAL: drupal/recommended-project with drush/drush and drupal/core-dev, or one like it.
//
// In the stand-in's container the host names db, web and localhost lead to the site's MariaDB and web server, as
// they do under DDEV. That takes Linux with nss_wrapper. Only root can open port 80, so for other users the site
// is at DDEV_PRIMARY_URL alone.
package drupalsite

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/servers"
)

// The DDEV project.
const (
	Name     = "shop"
	Hostname = Name + ".ddev.site"
)

// ignored is the .gitignore beside composer.json.
const ignored = `/vendor/
/web/core/
/web/libraries/
/web/modules/contrib/
/web/profiles/contrib/
/web/themes/contrib/
/web/sites/*/files/
/web/sites/simpletest/
`

//go:embed settings.php
var settings string

// Options vary the site. The zero value is the minimal profile at the project's root.
type Options struct {
	// Folder holds composer.json. It becomes DDEV's composer_root, and the docroot is its web/.
	Folder string
	// Profile is the one that is installed. standard has articles, pages and comments, and takes longer.
	Profile string
}

// Site is the running Drupal.
type Site struct{ *servers.Site }

// CodeBase returns the folder in RALPH_TEST_DRUPAL, and skips the test when there is none.
func CodeBase(t testing.TB) string {
	t.Helper()
	dir := os.Getenv("RALPH_TEST_DRUPAL")
	if dir == "" {
		t.Skip("RALPH_TEST_DRUPAL names no Drupal code base")
	}
	for _, file := range []string{"web/core/lib/Drupal.php", "vendor/bin/drush", "vendor/bin/phpunit"} {
		if _, err := os.Stat(filepath.Join(dir, file)); err != nil {
			t.Fatalf("RALPH_TEST_DRUPAL must hold drupal/recommended-project with drush/drush and drupal/core-dev: %v", err)
		}
	}
	return dir
}

// Lay copies the code base into the checkout at root, and adds .ddev/, settings.php and .gitignore.
func Lay(t testing.TB, root string, options Options) {
	t.Helper()
	project := filepath.Join(root, options.Folder)
	servers.Must(t, os.CopyFS(project, os.DirFS(CodeBase(t))))
	servers.Must(t, ddevsim.Project(root, Name))
	config := fmt.Sprintf("name: %s\ntype: drupal\ndocroot: %s\ncomposer_root: %q\n", Name, path.Join(options.Folder, "web"), options.Folder)
	servers.Must(t, os.WriteFile(filepath.Join(root, ".ddev", "config.yaml"), []byte(config), 0o644))
	servers.Must(t, os.WriteFile(filepath.Join(project, "web", "sites", "default", "settings.php"), []byte(settings), 0o644))
	before, _ := os.ReadFile(filepath.Join(project, ".gitignore")) // there may be none
	servers.Must(t, os.WriteFile(filepath.Join(project, ".gitignore"), append(before, ignored...), 0o644))
	servers.Must(t, os.MkdirAll(filepath.Join(project, "config", "sync"), 0o755))
}

// Start calls Lay, installs ddev into binDir, installs the site and exports its configuration to config/sync.
// It commits nothing. The test's executable must dispatch "ddev" to ddevsim.Main.
func Start(t testing.TB, binDir, root string, options Options) *Site {
	t.Helper()
	Lay(t, root, options)
	// An address of its own in the loopback range lets each site have the standard ports.
	ip := fmt.Sprintf("127.%d.%d.%d", 1+rand.IntN(254), rand.IntN(256), 1+rand.IntN(254))
	s := &Site{servers.NewSite(t, binDir, root, ddevsim.Config{MariaDB: servers.MariaDB(t, ip), Env: containerEnv(t, ip)})}
	s.serve(filepath.Join(root, options.Folder, "web"), ip)

	s.DDEV("drush", "site:install", cmp.Or(options.Profile, "minimal"), "-y", "--site-name=Shop", "--account-pass=admin", "install_configure_form.enable_update_status_module=NULL")
	s.DDEV("drush", "config:export", "-y")
	return s
}

func containerEnv(t testing.TB, ip string) []string {
	libraries, _ := filepath.Glob("/usr/lib/*/libnss_wrapper.so")
	if len(libraries) == 0 {
		t.Fatal("this test needs Debian's libnss-wrapper, which `make tools` installs")
	}
	hosts := filepath.Join(t.TempDir(), "hosts")
	servers.Must(t, os.WriteFile(hosts, []byte(ip+" db web localhost\n127.0.0.1 "+Hostname+"\n"), 0o644))
	return []string{
		// PHP binds its extensions to their own libraries, so its curl knows these names only if it is loaded first.
		"LD_PRELOAD=" + libraries[0] + " libcurl.so.4", "NSS_WRAPPER_HOSTS=" + hosts,
		"COMPOSER_ALLOW_SUPERUSER=1", "COMPOSER_DISABLE_NETWORK=1",
	}
}

func (s *Site) serve(docroot, ip string) {
	port := "0"
	if os.Geteuid() == 0 {
		port = "80"
	}
	environ := strings.Split(strings.TrimSuffix(s.DDEV("exec", "env", "-0"), "\x00"), "\x00")
	address := servers.PHP(s.T, docroot, ip+":"+port, environ, ".ht.router.php")
	s.Route(Name, address, false) // PHP would not trust the router's CA
}

// Get loads a page, such as /user/login, through the router as an anonymous visitor.
func (s *Site) Get(page string) (status int, body string) {
	s.T.Helper()
	port := s.Config.Router.HTTPPort
	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", port, page), nil)
	servers.Must(s.T, err)
	request.Host = fmt.Sprintf("%s:%d", Hostname, port)
	response, err := http.DefaultTransport.RoundTrip(request)
	servers.Must(s.T, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	servers.Must(s.T, err)
	return response.StatusCode, string(data)
}
