//go:build crash

package e2e

import "math"

func init() { crashSample = math.MaxInt }
