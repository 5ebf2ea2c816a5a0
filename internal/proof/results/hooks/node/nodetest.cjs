// A reporter for `node --test`, and what adds it to the command line.
'use strict'
const { resolve } = require('path')
const events = require('./events.cjs')

const marker = 'RALPH_RESULTS_NODE'

// restart runs this command again with the reporter. Naming one turns the default off, so that is named too.
function restart() {
  const given = [...(process.env.NODE_OPTIONS || '').split(' '), ...process.execArgv]
  const count = (flag) => given.filter((arg) => arg.split('=')[0] === flag).length
  const [major, minor] = process.versions.node.split('.').map(Number)
  if (major < 18 || (major === 18 && minor < 17) || count('--watch')) return
  const added = []
  if (count('--test-reporter') === 0) added.push(`--test-reporter=${major >= 23 || (major >= 20 && process.stdout.isTTY) ? 'spec' : 'tap'}`)
  if (count('--test-reporter-destination') === 0) added.push('--test-reporter-destination=stdout')
  added.push(`--test-reporter=${__filename}`, '--test-reporter-destination=stderr')
  process.on('SIGINT', () => {})
  const args = [...process.execArgv, ...added, ...events.wanted(process.argv.slice(1), (file) => resolve(file))]
  const { status, signal } = require('child_process').spawnSync(process.execPath, args, { stdio: 'inherit', env: { ...process.env, [marker]: '1' } })
  process.exit(signal ? 128 + require('os').constants.signals[signal] : status)
}

// inside is for the restarted command and its processes. Node counts a file that exits with 0 half way as passed.
function inside() {
  if (!process.env.NODE_TEST_CONTEXT && !process.execArgv.some((arg) => /test-isolation=none/.test(arg))) return
  events.leave()
  let drained = false
  process.once('beforeExit', () => (drained = true))
  process.once('exit', (code) => {
    if (code !== 0 || drained || /node:internal\/test_runner\/.*\n?$/.test(caller())) return
    const run = events.begin('node --test')
    run.test(process.argv[1], [], 'error', 'the process exited before its tests had ended')
    run.end()
  })
}

// caller returns the line of the stack that called process.exit.
function caller() {
  const lines = new Error().stack.split('\n')
  return lines[lines.findIndex((line) => line.includes('process.exit ')) + 1]
}

function statusOf(type, { skip, todo, details: { error } }) {
  if (skip !== undefined || todo !== undefined) return 'skipped'
  if (type === 'test:pass') return 'passed'
  const cause = error.cause || {}
  return cause.code === 'ERR_ASSERTION' || /AssertionError/.test(cause.name) || error.failureType === 'subtestsFailed' ? 'failed' : 'error'
}

async function* report(source) {
  const run = events.begin('node --test')
  const titles = []
  const said = new Map() // by file: the line of its stderr that names an error
  const tested = new Set()
  for await (const { type, data } of source) {
    const file = resolve(data.file || '')
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name)
    if (type === 'test:stderr' && /^\w*Error\b/.test(data.message) && !said.has(file)) said.set(file, data.message)
    if (type !== 'test:pass' && type !== 'test:fail') continue
    const { error, type: kind } = data.details
    const cause = error && (error.cause || error)
    const message = cause && (cause.name ? `${cause.name}: ${cause.message}` : cause)
    if (data.nesting > 0 || resolve(data.name) !== file) {
      tested.add(file)
      if (kind !== 'suite' || (error && error.failureType !== 'subtestsFailed') || data.skip !== undefined) {
        run.test(file, [...titles.slice(0, data.nesting), data.name], statusOf(type, data), message)
      }
    } else if (!error) run.test(file, [], 'passed') // a plain script, which is its own test
    else if (/^AssertionError/.test(said.get(file))) run.test(file, [], 'failed', said.get(file))
    else if (tested.has(file)) run.test(file, [], 'error', said.get(file) || message)
    else run.unloaded(file)
  }
  run.end()
}

module.exports = Object.assign(report, { restart, inside })
