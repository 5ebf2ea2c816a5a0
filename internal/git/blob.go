package git

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Stream returns git's output as it comes. If git fails, so does the last read. Close ends git.
func (r *Repo) Stream(args ...string) io.ReadCloser {
	out, pipe := io.Pipe()
	go func() {
		var stderr strings.Builder
		cmd := r.Command(context.Background(), args...)
		cmd.Stdout, cmd.Stderr = pipe, &stderr
		err := cmd.Run()
		if err != nil {
			err = fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), err)
		}
		pipe.CloseWithError(err)
	}()
	return out
}

// OpenBlob streams an object's bytes as git stores them.
func (r *Repo) OpenBlob(object string) io.ReadCloser { return r.Stream("cat-file", "blob", object) }

// Sizes returns the size of each object. One that is not in the repository has 0.
func (r *Repo) Sizes(objects []string) ([]int64, error) {
	sizes := make([]int64, len(objects))
	if len(objects) == 0 {
		return sizes, nil
	}
	out, err := r.Pipe(strings.NewReader(strings.Join(objects, "\n")+"\n"), "cat-file", "--buffer", "--batch-check=%(objectsize)")
	if err != nil {
		return nil, err
	}
	for i, line := range strings.SplitN(out, "\n", len(objects)) {
		sizes[i], _ = strconv.ParseInt(line, 10, 64) // any other line says "missing"
	}
	return sizes, nil
}
