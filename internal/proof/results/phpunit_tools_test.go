//go:build tools

package results

import "testing"

const phpShop = `
-- phpunit.xml --
<phpunit cacheResult="false"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>
-- tests/CartTest.php --
<?php
namespace Shop;
class CartTest extends \PHPUnit\Framework\TestCase {
    public static function totals() { return [[1], 'two items' => [2]]; }
    /** @dataProvider totals */
    public function testTotal($n) { $this->assertSame(1, $n); }
    public function testCrash() { throw new \LogicException('boom'); }
    /** @runInSeparateProcess */
    public function testClass() { new Discount(); }
    public function testLater() { $this->markTestIncomplete(); }
    public static function absent() { return Discount::all(); }
    /** @dataProvider absent */
    public function testProvided($n) {}
    public function testSeesNoHook() { $this->assertStringNotContainsString('ralph-', shell_exec('echo $RALPH_RESULTS $PHP_INI_SCAN_DIR')); }
}
-- tests/EndsTest.php --
<?php
class EndsTest extends PHPUnit\Framework\TestCase {
    public function testEnds() { getenv('END') && exit(0); $this->assertTrue(true); }
}
-- broken/BrokenTest.php --
<?php
class BrokenTest extends Absent {}
`

const phpEnds = "runners phpunit\npassed EndsTest::testEnds"

func TestToolsPHPUnit(t *testing.T) {
	t.Parallel()
	p := newProject(t, phpShop)
	p.readsAsBefore("phpunit --log-junit own.xml").is(2, phpEnds+`
		missing Shop\CartTest::testClass
		crashed Shop\CartTest::testCrash
		skipped Shop\CartTest::testLater
		missing Shop\CartTest::testProvided
		passed Shop\CartTest::testSeesNoHook
		failed Shop\CartTest::testTotal with data set "two items"
		passed Shop\CartTest::testTotal with data set #0`).
		has(Test{
			ID: `Shop\CartTest::testTotal with data set "two items"`, Name: `testTotal with data set "two items"`, Group: `Shop\CartTest::testTotal`,
			File: "tests/CartTest.php", Message: "2 is identical to 1",
		})
	p.write("tests/CartTest.php", "<?php class CartTest extends PHPUnit\\Framework\\TestCase { function testFails() { $this->fail(); } }")
	p.watch("phpunit", "tests/EndsTest.php").is(0, phpEnds)
	p.watch("END=1 phpunit tests/EndsTest.php").is(0, "runners phpunit\ncrashed EndsTest::testEnds")
	broken := p.watch("phpunit broken")
	broken.Problem = "" // from PHPUnit 10 on there is one too
	broken.is(255, "runners phpunit\nunloaded broken/BrokenTest.php")
	p.readsAsBefore("phpunit --version").is(0, "runners")
}

// Composer's loader, which goes before all others, is the one that finds PHPUnit here.
func TestToolsPHPUnitThroughComposer(t *testing.T) {
	t.Parallel()
	p := newProject(t, phpShop+`-- vendor/bin/phpunit --
#!/usr/bin/env php
<?php
require 'PHPUnit/Autoload.php';
$main = is_file(stream_resolve_include_path('PHPUnit/TextUI/Command.php')) ? 'Command' : 'Application';
(require __DIR__ . '/../autoload.php')->addClassMap(["PHPUnit\\TextUI\\$main" => stream_resolve_include_path("PHPUnit/TextUI/$main.php")]);
exit($main === 'Command' ? PHPUnit\TextUI\Command::main() : (new PHPUnit\TextUI\Application())->run($_SERVER['argv']));
-- composer.json --
{"scripts": {"test": "phpunit tests/EndsTest.php"}}
`)
	p.watch("export COMPOSER_ALLOW_SUPERUSER=1 COMPOSER_DISABLE_NETWORK=1; composer dump-autoload && composer test").is(0, phpEnds)
}
