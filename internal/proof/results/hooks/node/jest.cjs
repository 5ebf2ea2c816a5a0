// Listens to Jest from inside, whichever program starts it. A reporter on the command line would replace the project's own.
'use strict'
const Module = require('module')
const events = require('./events.cjs')

let run

function statusOf({ status, failureMessages: [message = ''] = [], failureDetails: [detail] = [] }) {
  if (status !== 'failed') return status === 'passed' ? status : 'skipped'
  const asserted = (detail && detail.matcherResult) || /AssertionError|\bexpect\b.*\(|^\S*assert\b/.test(message.split('\n')[0])
  return asserted ? 'failed' : 'error'
}

function record({ testFilePath: file, testResults: tests, testExecError }) {
  if (testExecError && tests.length === 0) run.unloaded(file)
  else if (testExecError) run.test(file, [], 'error', testExecError.message)
  for (const test of tests) run.test(file, [...test.ancestorTitles, test.title], statusOf(test), (test.failureMessages || [])[0])
}

function replace(exports, name, value) {
  return Object.defineProperties({}, { ...Object.getOwnPropertyDescriptors(exports), [name]: { value, enumerable: true } })
}

const patches = {
  '@jest/core': (exports) =>
    replace(exports, 'runCLI', async (argv, ...rest) => {
      if (!process.env.RALPH_RESULTS || argv.listTests || argv.showConfig || argv.clearCache) return exports.runCLI(argv, ...rest)
      const taken = events.leave()
      run = events.begin('jest')
      // Jest itself exits from within when it finds no test, and under --bail.
      process.once('exit', () => run && new Error().stack.includes('/@jest/core/') && run.end())
      const result = await exports.runCLI(argv, ...rest)
      run.end()
      run = undefined
      Object.assign(process.env, taken)
      return result
    }),
  '@jest/test-result': (exports) =>
    replace(exports, 'addResult', (all, result) => {
      if (run) record(result)
      return exports.addResult(all, result)
    }),
  '@jest/test-sequencer': (exports) =>
    replace(exports, 'default', class extends exports.default {
      sort(tests) {
        return super.sort(run ? events.wanted(tests, (test) => test.path) : tests)
      }
    }),
}

module.exports = () => {
  const load = Module._load
  Module._load = function (request, ...rest) {
    const exports = load.call(this, request, ...rest)
    const patch = patches[request.includes('/@jest/test-sequencer/build/') ? '@jest/test-sequencer' : request]
    return request.includes('@jest/') && patch ? patch(exports) : exports
  }
}
