//go:build tools

package results

import (
	"strings"
	"testing"
)

// jsShop has the same tests for each runner, whose head brings describe, it and equal.
func jsShop(head, script, more string) string {
	return strings.ReplaceAll(`
-- package.json --
{"scripts": {"test": "NODE_OPTIONS=--no-warnings `+script+`"}}
-- cart.test.js --
HEAD
describe('cart', () => {
  it('adds', () => equal(1, 1))
  it('adds', () => equal(1, 2))
  it('crashes', () => { throw new RangeError('boom') })
  it('lacks', () => Math.discount())
  it.skip('waits', () => {})
  it.todo('is planned')
})
it('sees no hook', () => equal(/ralph-job|RALPH_RESULTS/.test(Object.keys(process.env) + process.env.PATH + process.env.NODE_OPTIONS), false))
-- broken.test.js --
require('./absent')
-- ends.test.js --
HEAD
it('ends', () => { eval(process.env.END || '') })
`, "HEAD", head) + more
}

const jsCart = `
	passed cart.test.js > cart > adds
	failed cart.test.js > cart > adds #2
	crashed cart.test.js > cart > crashes
	skipped cart.test.js > cart > is planned
	missing cart.test.js > cart > lacks
	skipped cart.test.js > cart > waits
	passed cart.test.js > sees no hook`

const jsEnds = "\npassed ends.test.js > ends"

func TestToolsJest(t *testing.T) {
	t.Parallel()
	shop := jsShop("const equal = (a, b) => expect(a).toBe(b)", "jest -i --no-cache", `-- jest.config.js --
module.exports = {transform: {}, reporters: ['summary', './own.js']}
-- own.js --
module.exports = class { onRunComplete() { console.log('own reporter') } }
`)
	parallel(t, "all", shop, func(p project) {
		p.readsAsBefore("npm test").is(1, "runners jest"+jsCart+jsEnds+"\nunloaded broken.test.js").
			has(Test{ID: "cart.test.js > cart > crashes", Name: "crashes", Group: "cart.test.js > cart > crashes", File: "cart.test.js", Message: "boom"})
	})
	parallel(t, "some", shop, func(p project) {
		p.watch("jest", "ends.test.js").is(0, "runners jest"+jsEnds)
		p.watch("END='process.exit(0)' jest -i ends").is(0, "runners jest\nproblem")
		p.watch("jest nothing").is(1, "runners jest")
	})
}

func TestToolsVitest(t *testing.T) {
	t.Parallel()
	shop := jsShop("const equal = (a, b) => expect(a).toBe(b)", "vitest run", `-- vitest.config.mjs --
export default {test: {globals: true, reporters: [{onTestRunEnd() { console.log('own reporter') }}]}}
`)
	parallel(t, "all", shop, func(p project) {
		p.readsAsBefore("npm test").is(1, "runners vitest"+jsCart+jsEnds+"\nunloaded broken.test.js")
	})
	parallel(t, "some", shop, func(p project) {
		p.watch("vitest run", "ends.test.js").is(0, "runners vitest"+jsEnds)
		if got := p.watch("END='process.reallyExit(0)' vitest run ends"); got.Problem == "" && !strings.Contains(summary(got.Report), "crashed") {
			p.t.Errorf("an exit went unnoticed: %s\n%s", summary(got.Report), got.log)
		}
	})
}

func TestToolsNode(t *testing.T) {
	t.Parallel()
	p := newProject(t, jsShop("const {describe, it} = require('node:test'), {equal} = require('node:assert')", "node --test", ""))
	p.watch("npm test").is(1, "runners node --test"+jsCart+jsEnds+"\nunloaded broken.test.js")
	p.readsAsBefore("node --test cart.test.js | grep -v '^ *\\(at \\)\\?[A-Za-z].*node:'")
	p.readsAsBefore("node --test --test-reporter=dot ends.test.js").is(0, "runners node --test"+jsEnds)
	p.watch("node --test *.test.js", "ends.test.js").is(0, "runners node --test"+jsEnds)
	p.watch("END='process.exit(0)' node --test ends.test.js").is(0, "runners node --test\ncrashed ends.test.js")
}
