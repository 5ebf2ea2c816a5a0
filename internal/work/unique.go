package work

import "slices"

// Unique joins the lists in their order, and drops repeats.
func Unique[T comparable](lists ...[]T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(slices.Concat(lists...), func(item T) bool {
		repeat := seen[item]
		seen[item] = true
		return repeat
	})
}
