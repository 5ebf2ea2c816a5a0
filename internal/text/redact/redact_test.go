package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

const (
	token   = `made-up/token+with"odd&bytes=0123`
	key     = "-----BEGIN KEY-----\nfirstlineofamadeupkey\nsecondlineofamadeupkey\n-----END KEY-----\n"
	webhook = "https://hooks.example.com/services/T0/B0/madeup"
)

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestEachFormOfASecretIsMasked(t *testing.T) {
	t.Parallel()
	r := New(token, "dev@example.com:"+token, key, webhook)
	marshalled, _ := json.Marshal(token)
	keyAsJSON, _ := json.Marshal(key)
	for name, tc := range map[string]struct{ in, want string }{
		"plain":             {"a " + token + " b", "a [redacted] b"},
		"twice":             {token + token, "[redacted][redacted]"},
		"base64":            {b64(token), Mask},
		"basic":             {"Basic " + b64("dev@example.com:"+token), "Basic [redacted]"},
		"query":             {"?t=" + url.QueryEscape(token), "?t=[redacted]"},
		"json":              {string(marshalled), `"[redacted]"`},
		"key":               {key, "[redacted]\n"},
		"key in json":       {string(keyAsJSON), `"[redacted]\n"`},
		"key with prefixes": {"> firstlineofamadeupkey\r\n> secondlineofamadeupkey", "> [redacted]\r\n> [redacted]"},
		"webhook":           {`Post "` + webhook + `": EOF`, `Post "[redacted]": EOF`},
		"webhook's path":    {"POST /services/T0/B0/madeup", "POST [redacted]"},
		"other text":        {"made-up/token, -----BEGIN KEY-----", "made-up/token, -----BEGIN KEY-----"},
	} {
		if got := r.String(tc.in); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestASecretInsideLongerBase64IsMasked(t *testing.T) {
	t.Parallel()
	for _, before := range []string{"", "x", "xy", "x-access-token:"} {
		got := New(token).String(b64(before + token + "\n"))
		if rest := len(got) - len(Mask); !strings.Contains(got, Mask) || rest > len(b64(before))+6 {
			t.Errorf("after %q: too much is left in %q", before, got)
		}
	}
}

func TestPlaceholdersAndNilChangeNothing(t *testing.T) {
	t.Parallel()
	for _, r := range []*Redactor{nil, New("", "x", "  test ")} {
		if got := r.String("a test of x"); got != "a test of x" {
			t.Errorf("got %q", got)
		}
	}
}

// A two-letter alphabet makes secrets overlap each other and themselves.
func TestWriterAgreesWithStringHoweverTheTextIsCut(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	word := func(n int) string {
		letters := make([]byte, n)
		for i := range letters {
			letters[i] = "ab"[random.IntN(2)]
		}
		return string(letters)
	}
	for range 500 {
		first, second, text := word(6), word(9), word(200)
		r := New(first, second)
		var out bytes.Buffer
		w := r.Writer(&out)
		for rest := text; rest != ""; {
			n := min(len(rest), 1+random.IntN(12))
			io.WriteString(w, rest[:n]) //nolint:errcheck // a buffer does not fail
			rest = rest[n:]
		}
		w.Close()
		if got := out.String(); got != r.String(text) || strings.Contains(got, first) || strings.Contains(got, second) {
			t.Fatalf("secrets %q and %q in %q gave %q, want %q", first, second, text, got, r.String(text))
		}
	}
}

func TestWriterPassesLinesOnAtOnceAndHoldsLittle(t *testing.T) {
	t.Parallel()
	var out bytes.Buffer
	w := New(token, "aaaaaaaa").Writer(&out)
	fmt.Fprintln(w, "progress")
	if out.String() != "progress\n" {
		t.Errorf("got %q before Close", out.String())
	}
	fmt.Fprint(w, strings.Repeat("a", 4*piece))
	if held := len(w.(*writer).held); held >= 8 {
		t.Errorf("holds %d bytes", held)
	}
}
