//go:build tools

package bridge_test

import (
	"testing"

	"ralph/internal/proof/results"
	"ralph/internal/sandbox/job"
	"ralph/internal/testkit/standin/ddevsim"
)

func TestToolsPHPUnitReportsThroughDDEV(t *testing.T) {
	files := ddevsim.Files("shop")
	files["tests/CartTest.php"] = `<?php class CartTest extends PHPUnit\Framework\TestCase { function testTotal() { $this->assertSame(1, 2); } }`
	files["tests/TaxTest.php"] = `<?php class TaxTest extends PHPUnit\Framework\TestCase { function testRate() { $this->assertSame(1, 1); } }`
	onBothRuntimes(t, files, func(t *testing.T, r *rig, sandbox func() job.Sandbox) {
		s := r.withSite(sandbox)
		equal(t, "exec", r.watch(s, "ddev exec phpunit tests >/dev/null", results.Options{}),
			`"" 1 [phpunit] tests/CartTest.php:testTotal:failed tests/TaxTest.php:testRate:passed`)
		equal(t, "php", r.watch(s, `ddev php "$(command -v phpunit)" tests >/dev/null`, results.Options{Only: []string{"tests/TaxTest.php"}}),
			`"" 0 [phpunit] tests/TaxTest.php:testRate:passed`)
	})
}
