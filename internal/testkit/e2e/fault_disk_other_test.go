//go:build !linux

package e2e

import "testing"

func TestAFullDiskIsAnErrorThatTheNextRunGetsOver(t *testing.T) {
	t.Skip("only Linux can limit the file size of a process that is running")
}
