package proof

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestALineIsLostExactlyWhenItOccursLessOften(t *testing.T) {
	t.Parallel()
	random, lines := rand.New(rand.NewPCG(1, 2)), []string{"", "a", "b", "ab", strings.Repeat("long", 3000)}
	for range 2000 {
		var texts [2]string
		counts, want := map[string]int{}, false
		for i := range texts {
			for range random.IntN(4 + 8*i) {
				line := lines[random.IntN(len(lines))]
				cut := random.IntN(len(line) + 1)
				texts[i] += "\r\n" + line[:cut] + " \t"[:random.IntN(3)] + line[cut:]
				counts[line] += 1 - 2*i
			}
		}
		for line, count := range counts {
			want = want || line != "" && count > 0
		}
		if got, err := losesLine(strings.NewReader(texts[0]), strings.NewReader(texts[1])); got != want || err != nil {
			t.Fatalf("%.200q to %.200q: got %v, %v", texts[0], texts[1], got, err)
		}
	}
}

func TestAnyNumberOfLinesMayBeAddedInFront(t *testing.T) {
	t.Parallel()
	var after strings.Builder
	for i := range maxSkipped + 10 {
		fmt.Fprintln(&after, i)
	}
	if lost, err := losesLine(strings.NewReader("a\nb\n"), strings.NewReader(after.String()+"a\nb\n")); lost || err != nil {
		t.Error(lost, err)
	}
}
