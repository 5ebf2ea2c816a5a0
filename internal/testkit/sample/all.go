//go:build crash

package sample

func init() { all = true }
