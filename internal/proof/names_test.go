package proof

import (
	"testing"

	"ralph/internal/proof/results"
)

func TestANameMeansATest(t *testing.T) {
	goTest := results.Test{ID: "example.com/shop.TestCart/is_empty", Name: "TestCart/is_empty", Group: "example.com/shop.TestCart", File: "cart_test.go"}
	pytest := results.Test{ID: "tests/test_shop.py::TestCart::test_total[3]", Name: "test_total[3]", Group: "tests/test_shop.py::TestCart::test_total", File: "tests/test_shop.py"}
	phpunit := results.Test{ID: `Shop\CartTest::testTotal`, Name: "testTotal", Group: `Shop\CartTest::testTotal`, File: "tests/CartTest.php"}
	jest := results.Test{ID: "src/cart.test.js > cart > adds an item", Name: "adds an item", Group: "src/cart.test.js > cart > adds an item", File: "src/cart.test.js"}
	for _, c := range []struct {
		test    results.Test
		yes, no []string
	}{
		{goTest, []string{"TestCart", "shop.TestCart", "TestCart/is empty", "cart_test.go", "./cart_test.go", "cart_test.go:TestCart", "TestCart (cart_test.go)"}, []string{"", "shop", "Test", "TestCartTotal", "TestCart/other", "is_empty", "*"}},
		{pytest, []string{"test_total", "TestCart.test_total", "test_shop.py::TestCart::test_total[3]", "tests/test_shop.py"}, []string{"tests", "total", "test_total[4]", "3", "tests/test_other.py::test_total"}},
		{phpunit, []string{"testTotal", "CartTest::testTotal", "CartTest::testTotal()"}, []string{"Shop", "OrderTest::testTotal"}},
		{jest, []string{"adds an item", "cart adds an item", "cart › adds an item"}, []string{"item", "cart", "an item"}},
	} {
		for want, list := range map[bool][]string{true: c.yes, false: c.no} {
			for _, name := range list {
				if names(name, c.test) != want {
					t.Errorf("%q means %s: want %v", name, c.test.ID, want)
				}
			}
		}
	}
}
