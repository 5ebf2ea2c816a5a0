package ignored

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// folder is a working tree in which git ignores everything.
type folder struct {
	*Files
	t *testing.T
}

func newFolder(t *testing.T, developers string) *folder {
	t.Parallel()
	f := &folder{t: t, Files: &Files{Root: t.TempDir(), Dir: t.TempDir(), AsideDir: filepath.Join(t.TempDir(), "aside")}}
	f.Passed = func(path string) bool { return path == "passed" }
	f.reopen()
	f.job(Person, developers)
	return f
}

func (f *folder) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// reopen forgets all that is not on disk.
func (f *folder) reopen() Author {
	f.Files = &Files{Root: f.Root, Dir: f.Dir, AsideDir: f.AsideDir, Passed: f.Passed}
	killed, err := f.Open(time.Hour)
	f.must(err)
	return killed
}

func (f *folder) shell(script string) {
	f.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.Root
	f.must(cmd.Run())
}

func (f *folder) job(author Author, script string) Damage {
	f.t.Helper()
	f.must(f.Before(author))
	f.shell(script)
	return f.lookAfter(author)
}

func (f *folder) lookAfter(author Author) Damage {
	listed, _ := fs.Glob(os.DirFS(f.Root), "*")
	damage, err := f.Look(listed, author, author == Agent)
	f.must(err)
	return damage
}

// want compares all files, each as NAME=TEXT.
func (f *folder) want(when, want string) {
	f.t.Helper()
	var got []string
	f.must(fs.WalkDir(os.DirFS(f.Root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			text, _ := read(f.abs(name), entry.Type())
			got = append(got, fmt.Sprintf("%s=%.20s", name, strings.TrimSpace(string(text))))
		}
		return err
	}))
	if strings.Join(got, " ") != want {
		f.t.Errorf("%s: got %q, want %q", when, got, want)
	}
}

var large = fmt.Sprintf("yes | head -c %d", MaxBytes+1)

func TestWhatJobsLeftIsSetAsideAndTheNewestComesBack(t *testing.T) {
	f := newFolder(t, "mkdir own; echo 1 >own/a")
	f.job(Prepare, "echo 2 >made")
	f.job(Agent, "echo 3 >own/100%held; mkdir dist; echo 4 >dist/a; echo 5 >dist/b; echo 6 >passed")

	f.must(f.SetAside())
	f.want("for the proof", "made=2 own/a=1 passed=6")
	f.job(Gate, "mkdir dist; echo 7 >dist/a")
	_, err := f.BringBack()
	agents := f.Agents()

	f.must(err)
	f.want("afterwards", "dist/a=7 dist/b=5 made=2 own/100%held=3 own/a=1 passed=6")
	if !slices.Equal(agents, []string{"own/100%held"}) {
		t.Errorf("only the agent made %q", agents)
	}
}

func TestAReplacedVersionOfUpTo1MiBIsKeptFor30Days(t *testing.T) {
	f := newFolder(t, "")
	f.job(Agent, "yes | head -c 1048576 >small; yes | head -c 1048577 >large; touch -t 200101010000 small")
	f.must(f.SetAside())
	f.shell("echo new >small; echo new >large")
	_, err := f.BringBack()
	f.must(err)
	f.reopen() // the days count from the replacement, not from the file's last edit

	f.want("afterwards", "large=new small=new")
	kept, _ := filepath.Glob(filepath.Join(f.ReplacedDir(), "*"))
	if len(kept) != 1 {
		t.Fatalf("kept %q", kept)
	}
	for _, hours := range []time.Duration{30*24 - 1, 30*24 + 1} {
		f.must(os.Chtimes(kept[0], time.Time{}, time.Now().Add(-hours*time.Hour)))
		f.reopen()
		if text, _ := os.ReadFile(kept[0]); (len(text) == 1<<20) != (hours < 30*24) {
			t.Errorf("after %d hours, %d bytes are kept", hours, len(text))
		}
	}
}

func TestWhatTheAgentDestroysComesBackAlsoAfterAKill(t *testing.T) {
	f := newFolder(t, "mkdir own; echo 1 >own/a; echo 2 >env; ln -s env link; echo 3 >built; echo 4 >later")
	f.job(Gate, "echo 33 >built")
	f.must(f.Before(Agent))
	f.shell("rm -r own link; ln -s /nowhere own; echo changed >env; echo 333 >built; echo 44 >later")
	f.must(os.Chtimes(f.abs("later"), time.Time{}, time.Now().Add(2*time.Hour))) // by a person, long after the kill

	if f.reopen() != Agent {
		t.Fatal("the kill was not noticed")
	}
	damage := f.lookAfter(Agent)

	f.want("afterwards", "built=33 env=2 later=44 link=env own/a=1")
	kept, _ := os.ReadFile(filepath.Join(damage.KeptIn, "env"))
	if !slices.Equal(damage.Restored, []string{"env", "link", "own/a"}) || string(kept) != "changed\n" {
		t.Errorf("damage = %+v, kept %q", damage, kept)
	}
}

func TestPrepareStartsWithoutWhatItMadeBeforeUnlessSomebodyWorkedInThat(t *testing.T) {
	f := newFolder(t, "")
	f.job(Prepare, "mkdir dist; echo 1 >dist/old; echo 2 >env")
	f.job(Person, "echo 22 >env")
	f.job(Agent, "echo 3 >dist/notes")

	f.must(f.SetAsideForPrepare())

	f.want("for prepare", "env=22")
	f.job(Prepare, "mkdir dist; echo 4 >dist/new")
	_, err := f.BringBack()
	f.must(err)
	f.want("afterwards", "dist/new=4 dist/notes=3 env=22")
}

func TestAFileThatAPersonWritesAnewWhileItIsAsideKeepsItsOldText(t *testing.T) {
	f := newFolder(t, "")
	f.job(Gate, "echo first >notes; mkdir dist; echo 1 >dist/same; echo 2 >dist/other")
	f.must(f.SetAside())
	f.job(Gate, "echo more >>notes; mkdir dist; echo 1 >dist/same; echo 3 >dist/other")

	replaced, err := f.BringBack()

	f.must(err)
	kept, _ := filepath.Glob(filepath.Join(f.ReplacedDir(), "*-notes"))
	if text, _ := os.ReadFile(strings.Join(kept, "")); !slices.Equal(replaced, []string{"notes"}) || string(text) != "first\n" {
		t.Errorf("told of %q, and kept %q", replaced, text)
	}
}

func TestWhatIsLargeStaysUnlessTheAgentMadeIt(t *testing.T) {
	f := newFolder(t, "")
	f.job(Gate, "mkdir target; "+large+" >target/a")
	f.job(Agent, large+" >download")

	f.must(f.SetAside())

	if left, _ := fs.Glob(os.DirFS(f.Root), "*"); !slices.Equal(left, []string{"target"}) {
		t.Errorf("the proof finds %q", left)
	}
	if damage := f.job(Agent, "rm -r target"); !damage.Stale || !slices.Equal(damage.Lost, []string{"target"}) {
		t.Errorf("damage = %+v", damage)
	}
}

func TestTheNextRunTakesWhatPeopleHaveWorkedInForTheirs(t *testing.T) {
	f := newFolder(t, "")
	f.job(Agent, "echo 1 >a; echo 2 >b")
	f.must(f.SetAside()) // and the run is killed
	f.reopen()
	f.must(f.Close())
	f.must(os.Chtimes(f.abs("b"), time.Time{}, time.Now().Add(time.Hour)))

	f.reopen()
	f.lookAfter(Person)

	f.must(f.SetAside())
	f.want("for the proof", "b=2")
}
