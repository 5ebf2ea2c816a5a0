// Package sample keeps `make test` quick: a test with many variants tries some there, and all under the build tag crash.
package sample

var all bool

// Size returns how many variants to try.
func Size(few, many int) int {
	if all {
		return many
	}
	return few
}
