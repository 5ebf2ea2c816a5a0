// Package phpsite is a small PHP shop for tests. Behind the ddev stand-in it has real PHPUnit,
// a real MariaDB and PHP's own web server, all started by the test and gone after it.
// It needs Debian's php-cli, php-mysql, phpunit and mariadb-server.
package phpsite

import (
	"embed"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/ddevsim"
	"ralph/internal/testkit/standin/servers"
)

// The DDEV project, and the command that tests it.
const (
	Name     = "shop"
	Hostname = Name + ".ddev.site"
	Gate     = "ddev exec phpunit"
)

// Schema makes the shop's tables and the product that its tests look for.
const Schema = `
CREATE TABLE products (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(100), cents INT);
CREATE TABLE users (mail VARCHAR(100));
INSERT INTO products (name, cents) VALUES ('Tea', 450);
`

//go:embed site story
var sources embed.FS

// Files returns the project, for a test to commit. Its gate is green.
func Files() map[string]string {
	files := read("site")
	maps.Copy(files, ddevsim.Files(Name))
	return files
}

// RedTest returns a test that fails until Fix is applied: prices are to be shown as "4,50 EUR".
func RedTest() map[string]string { return only(read("story"), "tests/") }

// Fix returns the change that makes RedTest pass.
func Fix() map[string]string { return only(read("story"), "src/") }

func only(files map[string]string, prefix string) map[string]string {
	maps.DeleteFunc(files, func(name, _ string) bool { return !strings.HasPrefix(name, prefix) })
	return files
}

func read(dir string) map[string]string {
	files := map[string]string{}
	names, _ := fs.Glob(sources, dir+"/*/*")
	top, _ := fs.Glob(sources, dir+"/*.*")
	for _, name := range append(names, top...) {
		data, _ := sources.ReadFile(name) // embedded, so it is there
		files[strings.TrimPrefix(name, dir+"/")] = string(data)
	}
	return files
}

// Start installs ddev into binDir and serves the checkout at root, which holds Files, with Mutagen on.
func Start(t testing.TB, binDir, root string) *servers.Site {
	t.Helper()
	s := servers.NewSite(t, binDir, root, ddevsim.Config{Mutagen: true, MariaDB: servers.MariaDB(t, "")})
	s.SQL(Schema)
	s.Route(Name, servers.PHP(t, filepath.Join(ddevsim.WebRoot(binDir, Name), "web"), "127.0.0.1:0", []string{"DB_SOCKET=" + s.Config.MariaDB}), true)
	return s
}
