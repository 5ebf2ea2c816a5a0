package work

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAnyTestsNameSurvivesItsDeclaration(t *testing.T) {
	t.Parallel()
	random, parts := rand.New(rand.NewPCG(1, 2)), []string{"a", " ", " -- ", "--", `"`, `\`, "\n", "\t", "\x00", "\x1b", "é", "\xff", "'", ",", "\u2060", "[1]"}
	for range 2000 {
		want := TestChange{Reason: `it "has" to -- really`}
		for range 1 + random.IntN(6) {
			want.Test += parts[random.IntN(len(parts))]
		}
		text := want.Declaration()
		if got, err := ParseDeclaration(text); got != want || strings.ContainsAny(text, "\n\t\x00\x1b") {
			t.Fatalf("%q is declared as %q, and read as %+v, %v", want.Test, text, got, err)
		}
	}
}

func TestADeclarationNeedsATestAndAReason(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "TestTotal", "TestTotal -- ", " -- why", `"" -- why`, "TestTotal--why"} {
		if got, err := ParseDeclaration(text); err == nil {
			t.Errorf("%q is read as %+v", text, got)
		}
	}
}
