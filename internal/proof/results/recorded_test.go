package results

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// recorded returns what a real runner wrote for the shops of the tests under the tag tools.
func recorded(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// parse reads a text as a file of results for a checkout at root.
func parse(t *testing.T, root string, read func(*collector, io.Reader) error, text string) outcome {
	c := newCollector(root)
	if err := read(c, strings.NewReader(text)); err != nil {
		c.fail("%v", err)
	}
	return outcome{Report: c.report(), t: t}
}

var recordings = map[string]func(*collector, io.Reader) error{
	"go.txt": readGo, "cargo.txt": readCargo, "events.txt": readEvents, "pytest.xml": readReport, "phpunit.xml": readReport, "node.tap": readReport,
}

func TestGoEvents(t *testing.T) {
	t.Parallel()
	p := newProject(t, "-- api/cart/cart_test.go --\nfunc TestTotal(t *testing.T) {}")
	parse(t, p.root, readGo, recorded(t, "go.txt")).is(0, `runners go test
		skipped example.com/shop/cart.TestLater
		failed example.com/shop/cart.TestTotal
		passed example.com/shop/cart.TestTotal/empty
		failed example.com/shop/cart.TestTotal/two_items
		crashed example.com/shop/ends.TestEnds
		crashed example.com/shop/ends.TestEnds/sub
		failed example.com/shop/swallow.TestFails
		unloaded example.com/shop/broken`).
		has(Test{ID: "example.com/shop/cart.TestTotal/empty", Name: "TestTotal/empty", Group: "example.com/shop/cart.TestTotal", File: "api/cart/cart_test.go"})
}

func TestCargoOutput(t *testing.T) {
	t.Parallel()
	const want = `runners cargo test
		passed api/shop/src/lib.rs (doc) total
		passed api/shop/src/lib.rs::cart::tests::adds
		crashed api/shop/src/lib.rs::cart::tests::crashes
		passed api/shop/src/lib.rs::cart::tests::refuses
		failed api/shop/src/lib.rs::cart::tests::totals
		skipped api/shop/src/lib.rs::cart::tests::waits
		passed api/shop/tests/ends.rs::ends`
	text := recorded(t, "cargo.txt")
	parse(t, "", readCargo, text).is(0, want)
	const nested = "running 2 tests\ntest a ... FAILED\ntest b ... ok\ntest result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured\n"
	parse(t, "", readCargo, strings.Replace(text, "test ends ... ok\n", "test ends ... \n"+nested+"ok\n", 1)).is(0, want)
	parse(t, "", readCargo, strings.ReplaceAll(text, "(line 2)", "(line 40)")).is(0, want)
}

func TestHookEvents(t *testing.T) {
	t.Parallel()
	parse(t, "", readEvents, recorded(t, "events.txt")).is(0, `runners pytest
		crashed api/tests/test_cart.py::TestErrors::test_crash
		missing api/tests/test_cart.py::TestErrors::test_fixture
		missing api/tests/test_cart.py::TestErrors::test_name
		failed api/tests/test_cart.py::TestErrors::test_raises
		skipped api/tests/test_cart.py::test_known
		skipped api/tests/test_cart.py::test_later
		passed api/tests/test_cart.py::test_total[1]
		failed api/tests/test_cart.py::test_total[2]`)
}

func TestAnErrorIsMissingOnlyWhenANameDoesNotExist(t *testing.T) {
	t.Parallel()
	for message, want := range map[string]Status{
		"ImportError: cannot import name 'tax' from 'shop'":                              Missing,
		"AttributeError: 'Cart' object has no attribute 'tax'":                           Missing,
		"TypeError: cart.tax is not a function":                                          Missing,
		`Error: Call to undefined method Shop\Cart::tax()`:                               Missing,
		`PHPUnit\Framework\Exception: Unavailable module: 'hours'.`:                      Missing,
		`ServiceNotFoundException: You have requested a non-existent service "shop.tax"`: Missing,
		"AttributeError: 'NoneType' object has no attribute 'tax'":                       Crashed,
		"AttributeError: 'str' object has no attribute 'tax'":                            Crashed,
		"TypeError: Cannot read properties of undefined (reading 'tax')":                 Crashed,
		"Error: Call to a member function tax() on null":                                 Crashed,
		"KeyError: 'NameError'":                                                          Crashed,
	} {
		if got := errorStatus(message); got != want {
			t.Errorf("%s is %s, want %s", message, got, want)
		}
	}
}

func TestResultsThatAreCutOffAreNeverClean(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for name, read := range recordings {
		text := recorded(t, name)
		last := len(strings.TrimSpace(text))
		if name == "node.tap" {
			last = strings.LastIndex(text, "\n1..") // only remarks follow
		}
		for range 60 {
			cut := text[:random.IntN(last)]
			got := parse(t, t.Name(), read, cut)
			if got.Problem == "" && !slices.ContainsFunc(got.Tests, func(test Test) bool { return test.Message == neverEnded }) {
				t.Fatalf("%s, cut after %d bytes, is clean:\n%s", name, len(cut), summary(got.Report))
			}
		}
	}
}

func TestDamagedResultsGiveAWellFormedReport(t *testing.T) {
	t.Parallel()
	for name, read := range recordings {
		random := rand.New(rand.NewPCG(3, uint64(len(name))))
		for range 60 {
			lines := bytes.SplitAfter([]byte(recorded(t, name)), []byte("\n"))
			for range 1 + random.IntN(5) {
				i, j := random.IntN(len(lines)), random.IntN(len(lines))
				lines[i] = slices.Concat(lines[j][:random.IntN(len(lines[j])+1)], []byte{byte(random.UintN(256))}[:random.IntN(2)], lines[random.IntN(len(lines))])
			}
			got := parse(t, t.Name(), read, string(bytes.Join(lines, nil)))
			for i, test := range got.Tests {
				text := test.ID + test.Name + test.Group + test.File + test.Message
				if i > 0 && got.Tests[i-1].ID >= test.ID || !slices.Contains(byWeight, test.Status) || !utf8.ValidString(text) || strings.ContainsAny(text, "\n\x1b") {
					t.Fatalf("%s gave %+v", name, test)
				}
			}
		}
	}
}
