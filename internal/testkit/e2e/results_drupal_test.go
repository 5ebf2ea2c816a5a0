//go:build drupal

package e2e

import (
	"bytes"
	"fmt"
	"testing"

	"ralph/internal/config"
	"ralph/internal/proof/results"
	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/host"
	"ralph/internal/sandbox/job"
	"ralph/internal/site/ddev"
	"ralph/internal/testkit/standin/drupalsite"
)

func TestDrupalKernelTestsReportThroughDDEV(t *testing.T) {
	drupalsite.CodeBase(t)
	w := New(t, Options{})
	drupalsite.Start(t, w.Bin, w.Repo.Dir, drupalsite.Options{})
	const module = "web/modules/custom/greeting"
	w.Repo.Write(greetingModule(module, "Hello"))
	kernelTest := func(name, body string) {
		w.Repo.Write(map[string]string{module + "/tests/src/Kernel/" + name + ".php": `<?php namespace Drupal\Tests\greeting\Kernel;
			/** @group greeting */ class ` + name + ` extends \Drupal\KernelTests\KernelTestBase {` + body + `}`})
	}
	kernelTest("ModuleTest", `protected static $modules = ['absent']; function testModule() { $this->assertTrue(TRUE); }`)
	kernelTest("OtherTest", `function testService() { \Drupal::service('absent'); } function testSum() { $this->assertSame(1, 2); }`)

	site, err := ddev.Open(ddev.Options{Root: w.Repo.Dir, StateDir: t.TempDir(), LockDir: t.TempDir(), Environ: w.Env, DDEV: config.Defaults().DDEV})
	w.must(err)
	defer site.Close()
	w.must(site.Arm())
	var log bytes.Buffer
	const gate = `ddev exec 'SIMPLETEST_DB=mysql://db:db@db/db vendor/bin/phpunit -c "$PWD"/web/core "$PWD"/web/modules/custom'`
	j, streams := job.Job{Kind: job.Gate, Argv: []string{"sh", "-c", gate}}, job.Streams{Stdout: &log, Stderr: &log}
	watcher, err := results.Watch(&j, &streams, results.Options{Root: w.Repo.Dir})
	w.must(err)
	_, err = bridge.Local(host.Sandbox{Root: w.Repo.Dir, Environ: w.Env}, site).Run(t.Context(), j, streams)
	w.must(err)

	report := watcher.Report()
	got := report.Problem
	for _, test := range report.Tests {
		got += fmt.Sprintln(test.Name, test.Status)
		Contains(t, "the file", test.File, module+"/tests/src/Kernel/")
	}
	Equal(t, "the results of\n"+log.String(), got, "testText passed\ntestModule missing\ntestService missing\ntestSum failed\n")
}
