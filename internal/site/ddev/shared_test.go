package ddev

import (
	"strings"
	"testing"
)

func TestEverydaySettingsRunNothing(t *testing.T) {
	t.Parallel()
	for setting, want := range map[string]bool{
		"pull.rebase=true": true, "color.ui=auto": true, "alias.st=status -sb": true, "remote.fork.url=git@example.com:me/shop": true,
		"remote.origin.url=git@example.com:me/shop": false, "remote.fork.url=ext::true": false, "remote.fork.uploadpack=true": false,
		"alias.st=!true": false, "alias.r=rebase -x true": false, "core.pager=less": false, "gc.recentobjectshook=true": false,
		"submodule.lib.update=!true": false, "core.autocrlf=true": false,
	} {
		if key, value, _ := strings.Cut(setting, "="); everyday("origin")(key, value) != want {
			t.Errorf("%s: want %v", setting, want)
		}
	}
}
