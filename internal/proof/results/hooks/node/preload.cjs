// Node reads this before each program. It changes nothing unless the program is a test runner.
'use strict'
const { existsSync, realpathSync } = require('fs')

if (existsSync(process.env.RALPH_RESULTS || '') && require('worker_threads').isMainThread) {
  const { hooks } = require('./events.cjs')
  const main = existsSync(process.argv[1] || '') ? realpathSync(process.argv[1]) : ''
  if (process.env.RALPH_RESULTS_NODE) require('./nodetest.cjs').inside()
  else if (process.execArgv.includes('--test')) require('./nodetest.cjs').restart()
  else if (main.endsWith('/vitest/vitest.mjs')) require('./vitest.cjs')(main)
  else {
    // The wrapper has left the PATH. npm's scripts need it again, since they may set NODE_OPTIONS.
    if (!(process.env.PATH || '').includes(`${hooks}/bin-node`)) process.env.PATH = `${hooks}/bin-node:${process.env.PATH}`
    require('./jest.cjs')()
  }
}
