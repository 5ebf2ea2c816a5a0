package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/git/gittest"
	"ralph/internal/work"
)

const runTests = `for test in tests/*.sh; do sh "$test" || exit 1; done`

// shopOnBranch is a project whose branch adds a cart with its test.
func shopOnBranch(t *testing.T, base, branch gittest.Files) gittest.Repo {
	repo := gittest.New(t, gittest.Files{"src/shop.txt": "shop\n", "tests/shop.sh": "grep -q shop src/shop.txt\n"})
	repo.Commit("Set up", base)
	repo.Git("switch", "--quiet", "--create", "mine")
	repo.Write(gittest.Files{"src/cart.txt": "cart\n", "tests/cart.sh": "grep -q cart src/cart.txt\n"})
	repo.Commit("Add a cart", branch)
	return repo
}

func withGate() gittest.Files { return gittest.Files{"ralph.toml": "gate = ['" + runTests + "']\n"} }

func wantProve(t *testing.T, dir, flags string, code int, texts ...string) outcome {
	t.Helper()
	got := invoke(t, dir, nil, argumentsOf("ralph prove "+flags)...)
	for _, text := range texts {
		if !strings.Contains(got.stdout+got.stderr, text) {
			t.Errorf("ralph prove %s lacks %q:\n%s%s", flags, text, got.stdout, got.stderr)
		}
	}
	if got.code != code {
		t.Errorf("ralph prove %s exits %d, want %d:\n%s%s", flags, got.code, code, got.stdout, got.stderr)
	}
	return got
}

func TestProveMeasuresFromTheMergeBase(t *testing.T) {
	t.Parallel()
	repo := shopOnBranch(t, withGate(), nil)
	fork := repo.Git("rev-parse", "develop")
	repo.Git("switch", "--quiet", "develop")
	repo.Commit("Go on", gittest.Files{"tests/later.sh": "exit 1\n"})
	repo.Git("switch", "--quiet", "--detach", "mine")

	var result work.BranchProof
	if err := json.Unmarshal([]byte(wantProve(t, filepath.Join(repo.Dir, "src"), "--json --type feat", 0).stdout), &result); err != nil {
		t.Fatal(err)
	}
	if result.Result != work.Proven || result.MergeBase != fork || result.Commits != 1 || result.Branch != "" || result.Settings != "ralph.toml on develop" {
		t.Errorf("got %+v", result)
	}
}

func TestProveSaysWhyItProvesNothing(t *testing.T) {
	t.Parallel()
	repo := shopOnBranch(t, nil, nil)
	wantProve(t, repo.Dir, "", 2, "name your test command with --gate")
	wantProve(t, repo.Dir, "--base nowhere", 2, "the base nowhere is not in this repository")
	wantProve(t, repo.Dir, "--base=--all", 2, "is not in this repository")
	wantProve(t, repo.Dir, "--type feature", 2, "feat, fix")
	wantProve(t, repo.Dir, "--changed-test tests/shop.sh", 2, "'TEST -- reason'")
	wantProve(t, repo.Dir, "--base HEAD --json", 0, `"result": "nothing-to-prove"`)

	for _, branches := range []string{"--single-branch", "--no-single-branch"} {
		shallow := t.TempDir()
		repo.Git("clone", "--quiet", "--depth=1", branches, "file://"+repo.Dir, shallow)
		wantProve(t, shallow, "--base origin/develop", 2, "shallow clone", "fetch-depth: 0")
		wantProve(t, shallow, "", 2, "shallow clone")
	}

	repo.Git("switch", "--quiet", "develop")
	wantProve(t, repo.Dir, "", 0, "develop is the base itself")
	repo.Write(gittest.Files{"src/shop.txt": "edited\n"})
	wantProve(t, repo.Dir, "", 2, "nothing was proven", "src/shop.txt")
}

func TestProveWorksInAShallowOrPartialCloneThatHasTheMergeBase(t *testing.T) {
	t.Parallel()
	repo := shopOnBranch(t, withGate(), gittest.Files{"src/shop.txt": "a shop\n"})
	repo.Git("config", "uploadpack.allowFilter", "true")
	for _, how := range []string{"--depth=2", "--filter=blob:none"} {
		clone := t.TempDir()
		repo.Git("clone", "--quiet", how, "file://"+repo.Dir, clone)
		wantProve(t, clone, "--base HEAD~1 --type feat", 0, "Proven")
	}
}

func TestABranchCannotWeakenItsOwnProof(t *testing.T) {
	t.Parallel()
	makefile := gittest.Files{"Makefile": "test:\n\tsh tests/shop.sh\n"}
	for name, c := range map[string]struct {
		base, branch gittest.Files
		want         []string
	}{
		"a changed ralph.toml": {withGate(), gittest.Files{"ralph.toml": "gate = ['true']\n"}, []string{"ralph.toml on develop", "The branch changes ralph.toml"}},
		"a first ralph.toml":   {makefile, gittest.Files{"ralph.toml": "gate = ['true']\n"}, []string{"(guessed for a Makefile): make test", "The branch changes ralph.toml"}},
		"itself as the base":   {makefile, gittest.Files{"ralph.toml": "gate = ['true']\nbase = 'mine'\n"}, []string{"mine against develop"}},
		"another guess":        {makefile, gittest.Files{"package.json": `{"scripts": {"test": "true"}}`}, []string{"): make test", "suggest other gate or prepare commands"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.branch["src/shop.txt"] = "broken\n"
			wantProve(t, shopOnBranch(t, c.base, c.branch).Dir, "", 3, c.want...)
		})
	}
}

func TestABranchsOwnSettingsCountWhereTheBaseHasNone(t *testing.T) {
	t.Parallel()
	wantProve(t, shopOnBranch(t, nil, withGate()).Dir, "", 0, "the branch's own ralph.toml")
}

func TestProveTellsWhetherTheGateFailsOnTheBaseToo(t *testing.T) {
	t.Parallel()
	wantProve(t, shopOnBranch(t, withGate(), gittest.Files{"src/cart.txt": "basket\n"}).Dir, "", 3, "The gate passes on the base")

	base := withGate()
	base[".gitignore"], base["tests/seed.sh"] = "seed.txt\n", "cat seed.txt\n"
	repo := shopOnBranch(t, base, nil)
	repo.Write(gittest.Files{"seed.txt": "seed\n"})
	wantProve(t, repo.Dir, "", 3, "fails on the base", "that git ignores: seed.txt", "--copy-ignored")
	wantProve(t, repo.Dir, "--copy-ignored seed.txt", 0, "copied from your checkout: seed.txt")
}

func TestAFileThatTheGateAlwaysRewritesIsNotHeldAgainstTheBranch(t *testing.T) {
	t.Parallel()
	base := withGate()
	base["stamp.txt"], base["tests/stamp.sh"] = "", "echo $$ >stamp.txt\n"
	wantProve(t, shopOnBranch(t, base, nil).Dir, "", 0, "Proven")
}

func TestAnyCommitsTrailersDeclare(t *testing.T) {
	t.Parallel()
	repo := shopOnBranch(t, withGate(), gittest.Files{"tests/cart.sh": "true\n"})
	wantProve(t, repo.Dir, "--type feat", 3, "Red fails", "--check-only REASON", "--trailer 'Check-Only: REASON'")
	wantProve(t, repo.Dir, "--type feat --check-only 'only a look shows it'", 0, "only a look shows it")

	repo.Git("switch", "--quiet", "--create", "side")
	repo.Commit("Declare\r\n\r\ncheck-only: only a look\r\n  shows it\r\nChanged-Test: tests/shop.sh\r\n", nil)
	repo.Git("switch", "--quiet", "mine")
	repo.Git("merge", "--quiet", "--no-ff", "--no-edit", "side")
	wantProve(t, repo.Dir, "--type feat", 0, "only a look shows it", "`Changed-Test: tests/shop.sh` is ignored")
}

func TestOnlyADeclaredTypeSparesTheRedProof(t *testing.T) {
	t.Parallel()
	repo := shopOnBranch(t, withGate(), gittest.Files{"tests/cart.sh": "true\n", "src/cart.sh": "true\n"})
	repo.Git("commit", "--quiet", "--amend", "--message", "refactor: tidy up")
	wantProve(t, repo.Dir, "", 3, "Red fails", "--trailer 'Change-Type: refactor'")
	repo.Commit("Declare\n\nChange-Type: refactor", nil)
	wantProve(t, repo.Dir, "", 0, "declared as refactor")
	wantProve(t, repo.Dir, "--type fix", 3, "Red fails")
	repo.Commit("Declare\n\nChange-Type: feat", nil)
	wantProve(t, repo.Dir, "", 3, "Red fails")
}

// The test reaches the code only through what is installed. If that led into the checkout, it would pass without the change.
func TestInstalledDependenciesLeadToTheTreeUnderProof(t *testing.T) {
	t.Parallel()
	base := withGate()
	base[".gitignore"] = "node_modules\n"
	test := `for dir in node_modules/relative node_modules/absolute "$(cat env/lib/site-packages/shop.pth)" "$(sh env/bin/where)"; do
	test "$(cd "$dir" && pwd -P)" = "$(pwd -P)/src" || exit 1
done
echo gate >node_modules/lib/index.js && test -e node_modules/beside/kept && grep -q cart node_modules/absolute/cart.txt
`
	repo, store, beside := shopOnBranch(t, base, gittest.Files{"tests/cart.sh": test}), t.TempDir(), t.TempDir()
	src := filepath.Join(repo.Dir, "src")
	toSrc, _ := filepath.Rel(store, src)
	toBeside, _ := filepath.Rel(store, beside)
	for link, target := range map[string]string{filepath.Join(repo.Dir, "node_modules"): store, store + "/relative": toSrc, store + "/absolute": src, store + "/beside": toBeside} {
		if err := os.Symlink(target, link); err != nil {
			t.Fatal(err)
		}
	}
	repo.Write(gittest.Files{
		"node_modules/lib/index.js": "mine\n", "node_modules/beside/kept": "",
		"env/pyvenv.cfg": "", "env/.gitignore": "*\n", "env/lib/site-packages/shop.pth": src + "\n", "env/bin/where": "echo '" + src + "'\n",
	})

	wantProve(t, repo.Dir, "--type feat", 0, "copied from your checkout: env, node_modules.")

	if got := repo.Read("node_modules/lib/index.js"); got != "mine\n" {
		t.Errorf("the gate wrote %q into the checkout's dependencies", got)
	}
}

func TestProveHasTheSubmodulesThatTheCheckoutHas(t *testing.T) {
	t.Parallel()
	library, repo := gittest.New(t, gittest.Files{"lib.txt": "one\n"}), gittest.New(t, withGate())
	repo.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.Dir, "lib")
	repo.Commit("Add a library", gittest.Files{"tests/lib.sh": "test -e lib/lib.txt\n"})
	repo.Git("switch", "--quiet", "--create", "mine")
	repo.Commit("Add a cart", gittest.Files{"src/cart.txt": "cart\n", "tests/cart.sh": "grep -q cart src/cart.txt\n"})
	wantProve(t, repo.Dir, "--type feat", 0, "Proven")

	library.Commit("Go on", gittest.Files{"lib.txt": "two\n"})
	repo.Git("-C", "lib", "pull", "--quiet")
	repo.Commit("Update the library", gittest.Files{"tests/two.sh": "grep -q two lib/lib.txt\n"})
	wantProve(t, repo.Dir, "--type feat", 0, "Proven")
}
