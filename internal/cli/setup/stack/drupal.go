package stack

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/net/html/charset"

	"ralph/internal/proof"
	"ralph/internal/work"
)

func isDrupal(f folder, c composer) bool {
	if f.site != nil && strings.HasPrefix(f.site.Type, "drupal") {
		return f.site.Type != "drupal6" && f.site.Type != "drupal7"
	}
	return c.installs("drupal/core")
}

// drupalSite is a Drupal code base. Its folder is Composer's root, where all commands run.
type drupalSite struct {
	folder
	composer composer
	docroot  string // relative to the folder
}

func drupal(f folder, c composer, p part) (part, error) {
	d := drupalSite{f, c, docroot(f, c)}
	p.Name = "Drupal"
	// PHPUnit writes into sites/simpletest, which must stay out of commits whatever the project's .gitignore says.
	p.Prepare = append(p.Prepare, f.run("mkdir -p "+d.word("modules/custom")+" "+d.word("sites/simpletest/browser_output")+
		` && echo "*" >`+d.word("sites/simpletest/.gitignore")))
	var err error
	if p.Gate, err = phpLinters(f, c, d.path("modules/custom")); err != nil {
		return p, err
	}
	if p.Test, err = d.phpunit(); err != nil {
		return p, err
	}
	if !c.installs("drupal/core-dev", "phpunit/phpunit") {
		p.Notes = append(p.Notes, "The gate needs PHPUnit. Add it with `composer require --dev drupal/core-dev --with-all-dependencies`.")
	}
	if f.site != nil {
		d.addSite(&p)
	}
	p.Gate = append(p.Gate, p.Test...)
	return p, nil
}

// addSite adds the commands that bring the site's database in line with the code.
func (d drupalSite) addSite(p *part) {
	if d.exportsConfiguration() {
		// In the gate, the import shows that a story's configuration is valid, and puts it on the site for check.
		p.Prepare, p.Gate = append(p.Prepare, "ddev drush deploy -y"), append(p.Gate, "ddev drush config:import -y")
	} else {
		p.Prepare = append(p.Prepare, "ddev drush updatedb -y")
	}
	if !d.composer.installs("drush/drush") {
		p.Notes = append(p.Notes, "ralph needs Drush. Add it with `ddev composer require drush/drush`.")
	}
}

func (d drupalSite) exportsConfiguration() bool {
	return slices.ContainsFunc(d.at(".").find("**/core.extension.yml"), func(name string) bool {
		return !proof.Match([]string{"**/{core,contrib,tests,vendor}/**"}, name)
	})
}

// docroot goes by DDEV, else by where Composer puts Drupal.
func docroot(f folder, c composer) string {
	if f.site != nil && f.site.Docroot != "." {
		relative, _ := filepath.Rel(f.dir, f.site.Docroot) // both are relative to the root
		return relative
	}
	for target, packages := range c.Extra.value.InstallerPaths.value {
		if slices.Contains(packages, "type:drupal-core") {
			return path.Dir(path.Clean(target))
		}
	}
	if named := c.Extra.value.Scaffold.value.Locations.value["web-root"]; named != "" || f.site != nil {
		return path.Clean(named)
	}
	return "web"
}

func (d drupalSite) path(name string) string { return path.Join(d.docroot, name) }
func (d drupalSite) word(name string) string { return shellescape.Quote(d.path(name)) }

// phpunit returns the commands that run the project's own tests, and none of core's or of contributed modules.
func (d drupalSite) phpunit() ([]string, error) {
	own, err := d.ownConfig()
	if err != nil {
		return nil, err
	}
	line, config := d.testVariables(), own.file
	if config == "" {
		// Core's settings fail a test on any deprecation, also in code that the project does not own.
		line, config = line+" SYMFONY_DEPRECATIONS_HELPER=disabled", d.path("core")
	}
	line += " " + d.composer.bin("phpunit") + " -c " + absolute(config) + " --do-not-cache-result"
	// PHPUnit fails on a folder that is missing, and git removes modules/custom with its last file.
	command := func(dir, argument string) string {
		return d.run("mkdir -p " + d.word("modules/custom") + " && " + line + d.withoutBrowser(dir) + argument)
	}
	if own.listsCustomCode() {
		return []string{command(".", "")}, nil
	}
	var commands []string
	for _, dir := range d.testedFolders() { // PHPUnit 9 takes one path
		commands = append(commands, command(dir, " "+absolute(d.path(dir))))
	}
	return commands, nil
}

// absolute is for PHPUnit's paths, some of which it resolves after Drupal's bootstrap has changed to the docroot.
func absolute(name string) string { return `"$PWD"/` + shellescape.Quote(name) }

// testVariables sets what kernel and functional tests need, unless the site has set it.
func (d drupalSite) testVariables() string {
	if d.site == nil {
		return "SIMPLETEST_DB=${SIMPLETEST_DB:-sqlite://localhost/sites/simpletest/db.sqlite}"
	}
	driver := "mysql"
	if d.site.Database.Type == "postgres" {
		driver = "pgsql"
	}
	return "SIMPLETEST_DB=${SIMPLETEST_DB:-" + driver + "://db:db@db/db} SIMPLETEST_BASE_URL=${SIMPLETEST_BASE_URL:-http://web}"
}

// ownTests returns the test classes of the project's extensions, relative to the docroot.
func (d drupalSite) ownTests() []string {
	tests := d.at(path.Join(d.dir, d.docroot)).find("{modules,profiles,themes}/*/**/tests/src/**/*Test.php")
	return slices.DeleteFunc(tests, func(name string) bool { return strings.Contains(name, "/contrib/") })
}

func needsBrowser(test string) bool { return strings.Contains(test, "/FunctionalJavascript/") }

// testedFolders returns modules/custom, and the folders like it that have tests.
func (d drupalSite) testedFolders() []string {
	dirs := []string{"modules/custom"}
	for _, name := range slices.DeleteFunc(d.ownTests(), needsBrowser) {
		dirs = append(dirs, path.Join(strings.Split(name, "/")[:2]...))
	}
	return work.Unique(dirs)
}

// withoutBrowser leaves out the tests that need WebDriver, which DDEV lacks. It adds no filter where
// there are none, since a newer PHPUnit fails when a filter leaves no test.
func (d drupalSite) withoutBrowser(dir string) string {
	if slices.ContainsFunc(d.ownTests(), func(name string) bool { return needsBrowser(name) && d.at(dir).holds(name) }) {
		return ` --filter "/^(?!.*FunctionalJavascript)/"`
	}
	return ""
}

// phpunitConfig is a project's own phpunit.xml.
type phpunitConfig struct {
	file        string
	Bootstrap   string   `xml:"bootstrap,attr"`
	Directories []string `xml:"testsuites>testsuite>directory"`
	Files       []string `xml:"testsuites>testsuite>file"`
}

// ownConfig returns the project's phpunit.xml if that starts Drupal. The one that project templates
// bring loads only Composer's autoloader, and a plain copy of core's looks for its bootstrap in the wrong place.
func (d drupalSite) ownConfig() (phpunitConfig, error) {
	for _, dir := range []string{d.dir, path.Join(d.dir, d.docroot), "."} {
		holder := d.at(dir)
		for _, name := range holder.find(phpunitConfigs) {
			var config phpunitConfig
			if err := decode(holder, name, unmarshalXML, &config); err != nil {
				return config, err
			}
			bootstrap := path.Clean(config.Bootstrap)
			if strings.HasSuffix(bootstrap, "core/tests/bootstrap.php") || strings.Contains(bootstrap, "drupal-test-traits") || holder.has(proof.Literal(bootstrap)) && path.Base(bootstrap) != "autoload.php" {
				config.file, _ = filepath.Rel(d.dir, path.Join(dir, name)) // both are relative to the root
				return config, nil
			}
		}
	}
	return phpunitConfig{}, nil
}

// listsCustomCode reports whether the test suites are the project's own choice, not core's with its thousands of tests.
func (c phpunitConfig) listsCustomCode() bool {
	suites := slices.Concat(c.Directories, c.Files)
	mentions := func(word string) bool {
		return slices.ContainsFunc(suites, func(suite string) bool { return strings.Contains("/"+strings.TrimSpace(suite), word) })
	}
	return mentions("/modules/custom") && !cmp.Or(mentions("/core/"), mentions("/contrib"), mentions("/TestSuites/"))
}

func unmarshalXML(data []byte, into any) error {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder.Decode(into)
}
