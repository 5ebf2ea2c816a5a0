package textfile

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
)

func TestRead(t *testing.T) {
	t.Parallel()
	full := strings.Repeat("x", 1<<20)
	for _, c := range []struct{ saved, want, refusal string }{
		{saved: "\ufeffGrüße\r\nzwei\n", want: "Grüße\nzwei\n"},
		{saved: full, want: full},
		{saved: full + "x", refusal: "it is larger than 1 MiB"},
		{saved: "Gr\xfc\xdfe", refusal: "it is not saved as UTF-8"},
	} {
		got, err := Read(fstest.MapFS{"a": {Data: []byte(c.saved)}}, "a", 1)
		if got != c.want || (err == nil) != (c.refusal == "") || err != nil && err.Error() != c.refusal {
			t.Errorf("%.20q gave %.20q, %v", c.saved, got, err)
		}
	}
	for _, files := range []fs.FS{nil, fstest.MapFS{}} {
		if _, err := Read(files, "a", 1); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("a missing file gave %v", err)
		}
	}
}
