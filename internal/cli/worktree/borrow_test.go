package worktree

import (
	"testing"

	"ralph/internal/git"
)

func TestOnlyTheCommandThatInstallsWhatWasBorrowedIsLeftOut(t *testing.T) {
	t.Parallel()
	borrowed := []string{".venv", "web app/node_modules", "api/vendor"}
	for command, want := range map[string]bool{
		"uv sync --frozen": true, ".venv/bin/python -m pip install --quiet -e .": true, "cd 'web app' && npm ci": true, "cd api && composer install": true,
		"npm ci": false, "composer install": false, "cd api && pnpm install": false, "cd api-old && composer install": false, "cd api && uv sync": false,
	} {
		if got := Installs(command, borrowed); got != want {
			t.Errorf("%s: got %v", command, got)
		}
	}
}

func TestOnlyTheCheckoutsOwnPathIsMoved(t *testing.T) {
	t.Parallel()
	s := Scratch{Owner: &git.Repo{Dir: "/shop"}}
	const text = "#!/shop/.venv/bin/python\n/shop\n'/shop/src:/shop' /shop-old/src /other/shop/src file:///shop"
	const want = "#!/$1/.venv/bin/python\n/$1\n'/$1/src:/$1' /shop-old/src /other/shop/src file:///$1"
	if got := s.moved(text, "/$1"); got != want {
		t.Errorf("got %q", got)
	}
}
