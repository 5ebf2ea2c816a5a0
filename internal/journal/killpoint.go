//go:build !killpoints

package journal

func killPoint(Event, string) {}
