package clip

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"
)

func TestChars(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"": "", "Größe": "Größe", "Größen": "Größ…"} {
		if got := Chars(text, 5); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestLine(t *testing.T) {
	t.Parallel()
	if got := Line(" a\r\n\tb\x00c\xff "); got != "a b c?" {
		t.Errorf("got %q", got)
	}
}

func TestWritersKeepTheEndsOfAnyStream(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		limit := random.IntN(40)
		head, tail := Head{Limit: limit}, Tail{Limit: limit}
		var whole bytes.Buffer
		for range random.IntN(8) {
			fmt.Fprintf(io.MultiWriter(&head, &tail, &whole), "%.*s", random.IntN(20), fmt.Sprint(random.Uint64()))
		}
		all, cut := whole.Bytes(), whole.Len() > limit
		if !bytes.Equal(head.Bytes(), all[:min(len(all), limit)]) || !bytes.Equal(tail.Bytes(), all[max(0, len(all)-limit):]) ||
			head.Cut() != cut || tail.Cut() != cut {
			t.Fatalf("%q within %d bytes gave %+v and %+v", all, limit, head, tail)
		}
	}
}

func TestWordsHoldNoHalfOfASecret(t *testing.T) {
	t.Parallel()
	for limit, want := range map[int][2]string{12: {"bad", "again"}, 100: {"bad secret-token again", "bad secret-token again"}} {
		head, tail := Head{Limit: limit}, Tail{Limit: limit}
		fmt.Fprintln(io.MultiWriter(&head, &tail), "bad secret-token again")
		if got := [2]string{head.Words(), tail.Words()}; got != want {
			t.Errorf("within %d bytes: got %q, want %q", limit, got, want)
		}
	}
}
