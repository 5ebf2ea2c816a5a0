package git_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"ralph/internal/git"
	"ralph/internal/git/gittest"
)

func TestRefsAreReadAsTheyAreWhateverWasAskedBefore(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t, gittest.Files{"a": "1"})
	commits := []string{repo.Git("rev-parse", "HEAD"), repo.Commit("Second", gittest.Files{"a": "2"})}
	random := rand.New(rand.NewPCG(1, 2))
	read := func(r *git.Repo) string { return fmt.Sprint(r.Head()) + fmt.Sprint(r.Branches()) }
	for range 60 {
		ref, commit := []string{"refs/heads/develop", "refs/heads/feature/a"}[random.IntN(2)], commits[random.IntN(2)]
		change := [][]string{
			{"update-ref", ref, commit},
			{"update-ref", "-d", ref},
			{"update-ref", "refs/stash", commit},
			{"update-ref", "--no-deref", "HEAD", commit},
			{"symbolic-ref", "HEAD", ref},
			{"pack-refs", "--all"},
		}[random.IntN(6)]
		repo.Git(change...)
		fresh, err := git.Open(repo.Dir, gittest.Environ())
		if err != nil {
			t.Fatal(err)
		}
		if got, want := read(repo.Repo), read(fresh); got != want {
			t.Fatalf("after git %q: got %s, want %s", change, got, want)
		}
	}
}

func TestRefsThatHaveNotChangedCostNoProcess(t *testing.T) {
	t.Parallel()
	calls := 0
	repo := gittest.New(t, gittest.Files{"a": "1"}).BeforeEachCall(func() { calls++ })
	for range 3 {
		if _, current, err := repo.Branches(); err != nil || current != "refs/heads/develop" {
			t.Fatal(current, err)
		}
	}
	if calls != 1 {
		t.Errorf("git ran %d times", calls)
	}
}
