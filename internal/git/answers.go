package git

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxAnswers bounds the bytes that answers holds. One answer may take a sixteenth.
const maxAnswers = 2 << 20

// answers keeps git's output for the questions that the steps ask in turn, since each would cost a process.
type answers struct {
	mu    sync.Mutex
	known map[string]string
	size  int
}

func (a *answers) find(question string) (answer string, known bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	answer, known = a.known[question]
	return answer, known
}

func (a *answers) add(question, answer string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	size := len(question) + len(answer)
	if size > maxAnswers/16 {
		return
	}
	if a.size += size; a.known == nil || a.size > maxAnswers {
		a.known, a.size = map[string]string{}, size
	}
	a.known[question] = answer
}

// remembered is Run for a command whose output follows from its arguments and from state. An empty state is an unknown one.
func (r *Repo) remembered(state func() string, args ...string) (string, error) {
	before := state()
	question := before + "\x00" + strings.Join(args, "\x00")
	if answer, known := r.answers.find(question); known {
		return answer, nil
	}
	answer, err := r.Run(args...)
	if err == nil && before != "" && state() == before {
		r.answers.add(question, answer)
	}
	return answer, err
}

var objectID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// objects is the state of revisions. It is known for those that are named by their ids, which never change.
func objects(revs ...string) func() string {
	return func() string {
		if slices.ContainsFunc(revs, func(rev string) bool { return !objectID.MatchString(rev) }) {
			return ""
		}
		return "objects"
	}
}

// localRefs is the state of HEAD, the local branches and the stash. It is known where git keeps them as plain files.
func (r *Repo) localRefs() string {
	state := sha256.New()
	note := func(path string) {
		text, err := os.ReadFile(path)
		fmt.Fprintln(state, path, string(text), err)
	}
	note(filepath.Join(r.GitDir, "HEAD"))
	note(filepath.Join(r.CommonDir, "refs/stash"))
	// Any other format has a file in place of the folder, which the slash turns into an error.
	err := filepath.WalkDir(r.CommonDir+"/refs/heads/", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			note(path)
		}
		return err
	})
	if err != nil {
		return ""
	}
	fmt.Fprint(state, stampOf(filepath.Join(r.CommonDir, "packed-refs")))
	return string(state.Sum(nil))
}
