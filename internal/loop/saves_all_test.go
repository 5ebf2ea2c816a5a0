//go:build crash

package loop_test

import "math"

func init() { saveSample = math.MaxInt }
