package report

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ralph/internal/journal"
	"ralph/internal/work"
)

// Complete adds report.html, summary.md and events.jsonl to a run's artifacts, and returns their
// folder. They are made from the journal, so a killed run gets them too. The run "" is the newest.
func (s Source) Complete(id string) (string, error) {
	state, err := s.Home.State()
	if err != nil {
		return "", err
	}
	run, err := findRun(state, id)
	if err != nil {
		return "", err
	}
	summary := Summary{Home: s.Home}
	var events, page bytes.Buffer
	err = s.Home.Events(run.Offset, func(e journal.Event) error {
		if e.Run != run.ID {
			return nil
		}
		summary.Add(e)
		return json.NewEncoder(&events).Encode(e)
	})
	dir := s.Home.Artifacts(run.ID)
	if err := errors.Join(err, s.WritePage(&page, Selection{Run: run.ID}), os.MkdirAll(dir, 0o700)); err != nil {
		return "", err
	}
	return dir, errors.Join(
		os.WriteFile(filepath.Join(dir, "report.html"), page.Bytes(), 0o600),
		os.WriteFile(filepath.Join(dir, "summary.md"), []byte(summary.Markdown()), 0o600),
		os.WriteFile(filepath.Join(dir, "events.jsonl"), events.Bytes(), 0o600),
	)
}

// Export copies a folder of artifacts into another, and leaves that one's other files alone.
// Only plain files are copied: a link that an agent left must not carry a file of this machine away.
func Export(from, to string) error {
	if inside, err := filepath.Rel(from, to); err == nil && filepath.IsLocal(inside) {
		return work.Faultf(work.Usage, "%s is inside the artifacts folder that is being copied; name another folder", to)
	}
	files := os.DirFS(from)
	return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, name), 0o755)
		case !entry.Type().IsRegular():
			return nil
		}
		source, err := files.Open(name)
		if err != nil {
			return err
		}
		defer source.Close()
		target, err := os.Create(filepath.Join(to, name))
		if err != nil {
			return err
		}
		_, err = io.Copy(target, source)
		return errors.Join(err, target.Close())
	})
}

const followEvery = 200 * time.Millisecond

// Logs prints a run's progress, and with follow goes on until that run is over. The run "" is the newest.
func Logs(ctx context.Context, w io.Writer, home journal.Home, id string, follow bool) error {
	state, err := home.State()
	if err != nil {
		return err
	}
	run, err := findRun(state, id)
	if err != nil {
		return err
	}
	for offset := int64(0); ; {
		// The look at the lock comes first, so that the last copy has all that the run wrote.
		holder, _, err := home.Running()
		if err != nil {
			return err
		}
		live := follow && holder.Run == run.ID
		n, err := copyFrom(w, filepath.Join(home.Artifacts(run.ID), logFile), offset)
		switch offset += n; {
		case errors.Is(err, fs.ErrNotExist) && !live:
			return replay(w, home, run)
		case err != nil && !errors.Is(err, fs.ErrNotExist), !live:
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(followEvery):
		}
	}
}

func copyFrom(w io.Writer, name string, offset int64) (int64, error) {
	file, err := os.Open(name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if _, err := file.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.Copy(w, file)
}

// replay tells of a run whose log was pruned. Only the agent's activity is missing.
func replay(w io.Writer, home journal.Home, run journal.Run) error {
	var text strings.Builder
	progress := Progress{options: Options{Out: &text}, summary: Summary{Home: home}}
	err := home.Events(run.Offset, func(e journal.Event) error {
		if e.Run == run.ID {
			progress.summary.Add(e)
			progress.print(e)
		}
		return nil
	})
	if err == nil {
		_, err = io.WriteString(w, text.String())
	}
	return err
}
