package git

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Stream returns git's output as it comes. If git fails, so does the last read. Close ends git.
func (r *Repo) Stream(args ...string) io.ReadCloser {
	out, pipe := io.Pipe()
	go func() { pipe.CloseWithError(r.Copy(context.Background(), pipe, nil, args...)) }()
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

// Blobs returns the bytes of each object. The caller bounds their size.
func (r *Repo) Blobs(objects []string) ([][]byte, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	out, err := r.output(context.Background(), strings.NewReader(strings.Join(objects, "\n")+"\n"), "cat-file", "--buffer", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	blobs := make([][]byte, len(objects))
	for i := range blobs {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil {
			return nil, fmt.Errorf("git cat-file: %s", header)
		}
		blobs[i], out = rest[:size:size], rest[size+1:]
	}
	return blobs, nil
}

// WithText returns the change with other bytes for the file.
func (r *Repo) WithText(change Change, text []byte) (Change, error) {
	var err error
	change.Object, err = r.Pipe(bytes.NewReader(text), "hash-object", "-w", "--stdin")
	return change, err
}
