package clip

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEndsKeepsTheStartAndTheEndOfAnyStream(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var whole, kept bytes.Buffer
		half := random.IntN(20)
		ends := NewEnds(&kept, 2*half)
		for range random.IntN(8) {
			fmt.Fprintf(io.MultiWriter(ends, &whole), "%.*s", random.IntN(20), fmt.Sprint(random.Uint64()))
		}
		want := whole.String()
		if over := len(want) - 2*half; over > 0 {
			want = fmt.Sprintf("%s\n[%d bytes left out]\n%s", want[:half], over, want[half+over:])
		}
		if err := ends.Close(); err != nil || kept.String() != want {
			t.Fatalf("got %q, want %q (%v)", kept.String(), want, err)
		}
	}
}

func TestMiddle(t *testing.T) {
	t.Parallel()
	if got := Middle("first a-secret-token "+strings.Repeat("x ", 50)+"a-secret-token last", 50); got != "first \n[129 bytes left out]\n last" {
		t.Errorf("got %q", got)
	}
	for limit := 40_000; limit < 40_006; limit++ {
		got := Middle(strings.Repeat("語", 50_000), limit)
		if len(got) > limit || len(got) < limit-10 || !utf8.ValidString(got) || Middle(got, limit) != got {
			t.Errorf("text with no spaces became %d bytes within %d", len(got), limit)
		}
	}
}

func TestManyPathsAreFoldedIntoTheirFolders(t *testing.T) {
	t.Parallel()
	numbered := func(format string, n int) (paths []string) {
		for i := range n {
			paths = append(paths, fmt.Sprintf(format, i))
		}
		return paths
	}
	for want, paths := range map[string][]string{
		"b|a": {"b", "a"},
		"src/a.js|src/b.js|web/app.js|web/node_modules/ (30000 files)": append(numbered("web/node_modules/p%d/index.js", 30000), "src/a.js", "src/b.js", "web/app.js"),
		"dist/ (9 files)|f0|f1|and 7 more":                             append(numbered("f%d", 9), numbered("dist/%d", 9)...),
	} {
		if got := strings.Join(Paths(paths, 4), "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
