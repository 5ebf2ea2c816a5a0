package treesync

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

func TestRecordsComeBackAsTheyWereAndNeverFromHalfOfOne(t *testing.T) {
	t.Parallel()
	random, want := rand.New(rand.NewPCG(1, 2)), records{}
	for n := range 20 {
		name := fmt.Sprint("grö ße\xff\n/", random.Uint32())
		want[name] = record{
			entry{fileType(1 + n%3), sha256.Sum256([]byte(name))},
			stamp{int64(n), -random.Int64(), random.Int64(), random.Uint64()},
		}
	}
	data, _ := want.GobEncode()
	var got records
	if err := got.GobDecode(data); err != nil || !maps.Equal(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
	for cut := range data {
		var part records
		_ = part.GobDecode(data[:cut])
		for name, r := range part {
			if want[name] != r {
				t.Fatalf("the first %d bytes gave %q as %v", cut, name, r)
			}
		}
	}
}
