// Writes one run's events, which events.go reads.
'use strict'
// Tests replace these in their modules.
const { appendFileSync, existsSync, readFileSync, realpathSync } = require('fs')
const { join } = require('path')
const { stringify } = JSON

const hooks = process.env.RALPH_RESULTS_HOOKS
const { RALPH_RESULTS: out, RALPH_RESULTS_ROOT: root } = process.env

// leave takes the hooks away from all that is started afterwards, and returns what it took.
function leave(env = process.env) {
  const taken = {}
  for (const [name, value] of Object.entries(env)) {
    const ours = name.startsWith('RALPH_RESULTS')
    if (!ours && !(/^(PATH|PYTHONPATH|PHP_INI_SCAN_DIR|NODE_OPTIONS)$/.test(name) && value.includes(hooks))) continue
    taken[name] = value
    const entries = ours ? [] : value.replace(`--require "${hooks}/node/preload.cjs"`, '').split(':')
    env[name] = entries.filter((entry) => !entry.startsWith(hooks + '/')).join(':')
    if (!env[name]) delete env[name]
  }
  return taken
}

const real = (file) => (existsSync(file) ? realpathSync(file) : file)

function begin(runner) {
  const file = join(out, `events.${process.pid}-${Math.random().toString(36).slice(2)}`)
  const say = (event, fields) => appendFileSync(file, stringify({ event, ...fields }) + '\n')
  say('begin', { runner, root: real(root) })
  return {
    // titles are those of the suites, and then the test's. With no status the test has only started.
    test(file, titles, status, message) {
      file = real(file)
      const name = titles[titles.length - 1] || file
      say('test', { id: [file, ...titles].join(' > '), name, file, status, message: String(message || '').slice(0, 1000) })
    },
    unloaded: (file) => say('unloaded', { file: real(file) }),
    end: () => say('end'),
  }
}

// wanted returns the items in the wanted files, or all if there is none.
function wanted(items, fileOf) {
  const list = join(hooks, 'only')
  const files = existsSync(list) ? readFileSync(list, 'utf8').split('\n').map((name) => join(real(root), name)) : []
  const some = items.filter((item) => files.includes(real(fileOf(item))))
  return some.length > 0 ? some : items
}

module.exports = { hooks, begin, leave, wanted }
