package worker

import "bytes"

const tailSize = 256 << 10

// Tail keeps the last lines of what is written to it, for a function's result.
type Tail struct{ text []byte }

func (t *Tail) Write(p []byte) (int, error) {
	if t.text = append(t.text, p...); len(t.text) > 2*tailSize {
		rest := t.text[len(t.text)-tailSize:]
		rest = rest[bytes.IndexByte(rest, '\n')+1:]
		t.text = append([]byte("(`ralph logs` shows the earlier output)\n"), rest...)
	}
	return len(p), nil
}

func (t *Tail) String() string { return string(t.text) }
