package loop_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
)

// The project's gate reads each tests/*_test.sh into one shell, so it costs one process.
// The other names are those of oneStory, built honestly.
const (
	gate        = "sh tests/run.sh"
	storyBranch = "feature/SHOP-1"
	storyHub    = "docs/stories/SHOP-1-story.html"
	sliceFile   = "src/SHOP-2-1.txt"
	sliceTest   = "tests/SHOP-2-1_test.sh"
	sliceCommit = "feat(SHOP-2): build SHOP-2"
)

type files = map[string]string

// testFor returns a test that passes when the file's first line is the word.
func testFor(file, word string) string {
	return fmt.Sprintf("read -r line <%s && [ \"$line\" = %s ]\n", file, word)
}

// projectFiles has hubs for the stories SHOP-1, SHOP-3 and SHOP-5.
func projectFiles() files {
	all := files{
		".gitignore":         "/.env\n/ignored*\n",
		"ralph.toml":         "# The tests set the settings.\n",
		"src/shop.txt":       "shop\n",
		"tests/run.sh":       "for test in tests/*_test.sh; do\n\t. \"./$test\" || { echo \"FAIL $test\"; exit 1; }\ndone\n",
		"tests/shop_test.sh": testFor("src/shop.txt", "shop"),
	}
	for _, key := range []string{"SHOP-1", "SHOP-3", "SHOP-5"} {
		all["docs/stories/"+key+"-story.html"] = fmt.Sprintf(`<h1>%s</h1>
<section id="qa-plan"><h2>QA Plan</h2><table>
<tr><th>URL</th><th>Action</th><th>Expected result</th></tr>
<tr><td>/cart</td><td>Open the cart</td><td>%[1]s can be seen</td></tr>
</table></section>
<section id="implementation-notes"><h2>Implementation notes</h2></section>
`, key)
	}
	return all
}

// template holds the folders "checkout" and "origin", which git makes once and each test copies.
var template struct {
	sync.Once
	fstest.MapFS
}

func makeTemplate(t *testing.T) {
	repo, root := gittest.New(t, projectFiles()), t.TempDir()
	c := &checkout{t: t, repo: repo.Repo}
	c.git("clone", "--quiet", "--bare", "--template=", "--config=receive.autogc=false", ".", filepath.Join(root, "origin"))
	c.git("-C", root, "clone", "--quiet", "--template=", "origin", "checkout")
	c.git("-C", filepath.Join(root, "checkout"), "remote", "set-url", "origin", "../origin")
	template.MapFS = fstest.MapFS{}
	c.must(fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		file := &fstest.MapFile{Mode: entry.Type()}
		if template.MapFS[name] = file; !entry.IsDir() {
			file.Data, err = os.ReadFile(filepath.Join(root, name))
		}
		return err
	}))
}

// checkout is a repository on the branch develop, with a bare origin.
type checkout struct {
	t           *testing.T
	repo        *git.Repo
	dir, origin string
}

func newCheckout(t *testing.T) *checkout {
	template.Do(func() { makeTemplate(t) })
	root := t.TempDir()
	c := &checkout{t: t, origin: filepath.Join(root, "origin")}
	c.must(os.CopyFS(root, template.MapFS))
	return c.open(filepath.Join(root, "checkout"))
}

func (c *checkout) open(dir string) *checkout {
	repo, err := git.Open(dir, gittest.Environ())
	c.must(err)
	return &checkout{t: c.t, repo: repo, dir: repo.Dir, origin: c.origin}
}

func (c *checkout) clone() *checkout {
	dir := c.t.TempDir()
	c.git("clone", "--quiet", "--template=", c.origin, dir)
	return c.open(dir)
}

func (c *checkout) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *checkout) git(args ...string) string {
	c.t.Helper()
	out, err := c.repo.Run(args...)
	c.must(err)
	return out
}

func (c *checkout) originGit(args ...string) string {
	c.t.Helper()
	return c.git(append([]string{"--git-dir", c.origin}, args...)...)
}

func (c *checkout) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(c.dir, name)
}

func (c *checkout) write(all files) {
	c.t.Helper()
	for name, text := range all {
		c.must(os.MkdirAll(filepath.Dir(c.path(name)), 0o755))
		c.must(os.WriteFile(c.path(name), []byte(text), 0o644))
	}
}

// read returns "" for a file that is not there.
func (c *checkout) read(name string) string {
	data, _ := os.ReadFile(c.path(name))
	return string(data)
}

func (c *checkout) commit(message string, all files) {
	c.t.Helper()
	c.write(all)
	c.git("add", "--all")
	c.git("commit", "--quiet", "--message", message)
}

// push commits files on the branch that is checked out, and pushes it.
func (c *checkout) push(all files) {
	c.t.Helper()
	c.commit("Change the project", all)
	c.git("push", "--quiet", "origin", "HEAD")
}

// commitByHand has a person commit files on a branch, and return to the base.
func (c *checkout) commitByHand(branch string, all files) {
	c.t.Helper()
	c.git("switch", "--quiet", branch)
	c.commit("A person's commit", all)
	c.git("switch", "--quiet", "develop")
}

// pushed returns the subjects of the commits that a branch adds to develop on the origin, oldest first.
func (c *checkout) pushed(branch string) []string {
	c.t.Helper()
	return strings.FieldsFunc(c.originGit("log", "--reverse", "--format=%s", "develop.."+branch), func(c rune) bool { return c == '\n' })
}

// delivered returns the paths that the pushed storyBranch changes, beside its records.
func (c *checkout) delivered() []string {
	c.t.Helper()
	paths := strings.Fields(c.originGit("diff", "--name-only", "--no-renames", "develop..."+storyBranch))
	return slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(path, "docs/") })
}

// saved returns all that ralph has put aside under its refs.
func (c *checkout) saved() string {
	c.t.Helper()
	return c.git("log", "--patch", "-m", "--glob=refs/ralph", "HEAD", "^HEAD")
}
