package ddevsim

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"ralph/internal/testkit/standin"
)

func TestMain(m *testing.M) {
	standin.Programs{"ddev": Main}.Dispatch()
	os.Exit(m.Run())
}

// The tests that rest on the stand-in prove nothing once it loses these.
func TestItHasDDEVsHabits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, want string }{
		"a taken name only warns":      {"ddev snapshot --name a; ddev snapshot --name a; echo exit $?", "already exists\nexit 0"},
		"a positional is a project":    {"ddev snapshot a", "could not find requested project 'a'"},
		"cleanup alone deletes all":    {"ddev snapshot -n a; ddev snapshot -n b; ddev snapshot --cleanup -y; echo [$(ddev snapshot --list)]", "[]"},
		"drush hides the exit code":    {"ddev drush nonsense 2>/dev/null; echo $?; ddev exec -q drush nonsense 2>/dev/null; echo $?", "1\n3"},
		"exec goes through a shell":    {`ddev exec echo '$DDEV_SITENAME'; ddev exec --raw -- echo '$DDEV_SITENAME'`, "shop\n$DDEV_SITENAME"},
		"exec does not flush":          {"ddev start; touch new; echo [$(ddev exec ls)]; ddev mutagen sync; ddev exec ls", "[]\nnew"},
		"a hook runs on the host":      {"echo 'hooks: {pre-exec: [exec-host: echo hook]}' >>.ddev/config.yaml; ddev exec echo a; ddev exec --skip-hooks echo b", "hook\na\nb"},
		"import drops the data first":  {"ddev drush cr; echo no >bad.gz; ddev import-db --file=bad.gz; echo [$(ddev mysql -e 'SHOW TABLES')]", "[]"},
		"one name has one root":        {"ddev start; mkdir b; cp -R .ddev b; cd b; ddev start", "project shop already exists"},
		"the answer is not line one":   {"ddev describe -j | grep -n raw | cut -c1", "2"},
		"an unknown command is failed": {"ddev poweroff; echo exit $?", "exit 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bin, root := t.TempDir(), t.TempDir()
			if err := errors.Join(Install(bin, Config{Mutagen: true}), Project(root, "shop")); err != nil {
				t.Fatal(err)
			}
			cmd := exec.Command("sh", "-c", c.script)
			cmd.Dir, cmd.Env = root, []string{fmt.Sprint("PATH=", bin, string(filepath.ListSeparator), os.Getenv("PATH"))}
			if out, _ := cmd.CombinedOutput(); !strings.Contains(string(out), c.want) {
				t.Errorf("got %q, want %q", out, c.want)
			}
		})
	}
}
