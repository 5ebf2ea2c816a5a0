<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="" tests="4" assertions="2" errors="1" warnings="0" failures="1" skipped="1" time="0.013406">
    <testsuite name="all" tests="4" assertions="2" errors="1" warnings="0" failures="1" skipped="1" time="0.013406">
      <testsuite name="Shop\CartTest" file="/shop/tests/CartTest.php" tests="4" assertions="2" errors="1" warnings="0" failures="1" skipped="1" time="0.013406">
        <testsuite name="Shop\CartTest::testTotal" tests="2" assertions="2" errors="0" warnings="0" failures="1" skipped="0" time="0.008870">
          <testcase name="testTotal with data set #0" class="Shop\CartTest" classname="Shop.CartTest" file="/shop/tests/CartTest.php" line="6" assertions="1" time="0.005922"/>
          <testcase name="testTotal with data set &quot;two items&quot;" class="Shop\CartTest" classname="Shop.CartTest" file="/shop/tests/CartTest.php" line="6" assertions="1" time="0.002948">
            <failure type="PHPUnit\Framework\ExpectationFailedException">Shop\CartTest::testTotal with data set "two items" (2)
Failed asserting that 2 is identical to 1.

/shop/tests/CartTest.php:6</failure>
          </testcase>
        </testsuite>
        <testcase name="testCrash" class="Shop\CartTest" classname="Shop.CartTest" file="/shop/tests/CartTest.php" line="7" assertions="0" time="0.001376">
          <error type="LogicException">Shop\CartTest::testCrash
LogicException: boom

/shop/tests/CartTest.php:7</error>
        </testcase>
        <testcase name="testLater" class="Shop\CartTest" classname="Shop.CartTest" file="/shop/tests/CartTest.php" line="10" assertions="0" time="0.003160">
          <skipped/>
        </testcase>
      </testsuite>
    </testsuite>
  </testsuite>
</testsuites>
