//go:build crash

package ddev

import (
	"fmt"
	"testing"

	"ralph/internal/config"
)

func TestCrashAtEveryCallOfDDEV(t *testing.T) {
	for _, source := range []string{config.SourceFile, config.SourceCurrent} {
		for _, orphan := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, call goes on %t", source, orphan), func(t *testing.T) {
				t.Parallel()
				n := 1
				for ; ; n++ {
					l := withData(t, source)
					if !killAt(l, "*", n, orphan) {
						break
					}
					wantRecovery(l)
				}
				if t.Logf("killed at %d calls", n-1); n < 10 {
					t.Error("too few to have been a whole run")
				}
			})
		}
	}
}
