// Joins Vitest's reporters when it sorts the files. A reporter on the command line would replace the project's own.
'use strict'
const Module = require('module')
const { dirname, join } = require('path')
const { pathToFileURL } = require('url')
const events = require('./events.cjs')

function record(run, file, task, titles, inherited) {
  const { state, errors: [error = inherited] = [] } = task.result || {}
  const status = error && error.name === 'AssertionError' || /^(expect|Snapshot )/.test(error && error.message) ? 'failed' : 'error'
  const message = error && `${error.name}: ${error.message}`
  if (task.tasks) {
    if (error && task.tasks.length === 0 && titles.length === 0) return run.unloaded(file)
    // A suite's error is that of a hook. The tests that it kept from running count as skipped, and take it over.
    for (const child of task.tasks) record(run, file, child, [...titles, child.name], error)
  } else if (task.mode === 'skip' && !(inherited && task.result) || task.mode === 'todo') run.test(file, titles, 'skipped')
  else if (state === 'fail' || inherited) run.test(file, titles, status, message)
  else if (state === 'pass') run.test(file, titles, task.fails ? 'skipped' : 'passed')
  else run.test(file, titles, state === 'skip' ? 'skipped' : undefined)
}

function listen(vitest) {
  let run = events.begin('vitest')
  const finish = () => {
    if (!run) return
    const files = vitest.state.getFiles().filter((file) => file.result || file.tasks.length > 0)
    for (const file of files) record(run, file.filepath, file, [])
    // A worker that has died leaves an error that belongs to no test.
    if (!vitest.state.getUnhandledErrors().some((error) => /worker/i.test(error.message))) run.end()
    run = undefined
  }
  vitest.reporters.push({ onTestRunEnd: finish, onFinished: finish })
}

module.exports = (main) => {
  events.leave()
  const runMain = Module.runMain
  Module.runMain = async (...args) => {
    const { BaseSequencer } = await import(pathToFileURL(join(dirname(main), 'dist/node.js')))
    const { sort } = BaseSequencer.prototype
    let listening = false
    BaseSequencer.prototype.sort = function (specs) {
      if (!listening && !process.argv.includes('list')) listen(this.ctx)
      listening = true
      return sort.call(this, events.wanted(specs, (spec) => spec.moduleId || spec[1]))
    }
    return runMain(...args)
  }
}
