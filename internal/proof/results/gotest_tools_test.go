//go:build tools

package results

import "testing"

const goShop = `
-- api/go.mod --
module example.com/shop
go 1.24
-- api/Makefile --
test:
	@go test ./swallow >/dev/null
-- api/cart/cart_test.go --
package cart
import ("fmt"; "os/exec"; "testing")
func TestTotal(t *testing.T) {
	t.Log("before")
	t.Run("empty", func(t *testing.T) { t.Log("unseen") })
	t.Run("two items", func(t *testing.T) { t.Error("got <1> \\ \"é\",\nwant 2") })
}
func TestLater(t *testing.T) { fmt.Print("printed"); t.SkipNow() }
func TestNested(t *testing.T) { exec.Command("sh", "-c", "PATH=${PATH#*:} go test ../swallow").Run() }
-- api/broken/broken_test.go --
package broken
var _ = missing
-- api/none/none.go --
package none
-- api/swallow/swallow_test.go --
package swallow
import "testing"
func TestMain(m *testing.M) { m.Run(); exit() }
func TestFails(t *testing.T) { t.Fail() }
-- api/swallow/exit.go --
package swallow
import "os"
func exit() { os.Exit(0) }
-- api/ends/ends_test.go --
package ends
import ("os"; "syscall"; "testing")
func init() { if os.Getenv("END") == "init" { os.Exit(0) } }
func TestFirst(t *testing.T) {}
func TestEnds(t *testing.T) {
	t.Run("sub", func(t *testing.T) {
		switch os.Getenv("END") {
		case "panic": panic("boom")
		case "exit": syscall.Exit(0)
		}
	})
}
func TestLast(t *testing.T) {}
`

func TestToolsGo(t *testing.T) {
	t.Parallel()
	p := newProject(t, goShop)
	p.readsAsBefore("cd api && go test ./... 2>/dev/null").is(1, `runners go test
		skipped example.com/shop/cart.TestLater
		passed example.com/shop/cart.TestNested
		failed example.com/shop/cart.TestTotal
		passed example.com/shop/cart.TestTotal/empty
		failed example.com/shop/cart.TestTotal/two_items
		passed example.com/shop/ends.TestEnds
		passed example.com/shop/ends.TestEnds/sub
		passed example.com/shop/ends.TestFirst
		passed example.com/shop/ends.TestLast
		failed example.com/shop/swallow.TestFails
		unloaded example.com/shop/broken`).
		has(Test{
			ID: "example.com/shop/cart.TestTotal/two_items", Name: "TestTotal/two_items", Group: "example.com/shop/cart.TestTotal",
			File: "api/cart/cart_test.go", Message: `got <1> \ "é", want 2`,
		})
	p.readsAsBefore("go -C api test -v -run 'Total|Later' ./cart").is(1, `runners go test
		skipped example.com/shop/cart.TestLater
		failed example.com/shop/cart.TestTotal
		passed example.com/shop/cart.TestTotal/empty
		failed example.com/shop/cart.TestTotal/two_items`)
	p.readsAsBefore("cd api && go test ./broken")
	p.readsAsBefore("cd api/ends && go test -run First")
	p.readsAsBefore("cd api && go test -cover -run Nothing ./none ./ends").is(0, "runners go test")
	p.watch("make -C api test").is(0, "runners go test\nfailed example.com/shop/swallow.TestFails")
	p.watch("cd api && go test -json ./... | grep -q Action.:.fail.*Elapsed; go vet ./none", "api/swallow/swallow_test.go", "other/a_test.go").
		is(0, "runners go test\nfailed example.com/shop/swallow.TestFails")
}

func TestToolsGoThatEndsEarly(t *testing.T) {
	t.Parallel()
	p := newProject(t, goShop)
	const crashed = `runners go test
		crashed example.com/shop/ends.TestEnds
		crashed example.com/shop/ends.TestEnds/sub
		passed example.com/shop/ends.TestFirst`
	p.watch("cd api; END=init go test -count=1 ./ends").is(0, "runners go test\nproblem")
	p.watch("cd api; END=exit go test -count=1 ./ends").is(0, crashed)
	p.watch("cd api; END=panic go test -count=1 ./ends").is(1, crashed)
}
