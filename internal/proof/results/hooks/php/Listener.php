<?php

namespace RalphResults;

use PHPUnit\Framework\{AssertionFailedError, ExceptionWrapper, Test, TestCase, TestListener, TestListenerDefaultImplementation, TestResult, Warning};
use PHPUnit\Runner\{AfterLastTestHook, BeforeFirstTestHook, BeforeTestHook};

/** For PHPUnit 9. Its hooks get only text, so the first test's hook adds this as a listener too. */
final class Listener implements TestListener, BeforeFirstTestHook, BeforeTestHook, AfterLastTestHook
{
    use TestListenerDefaultImplementation;

    public static $run;
    private $listening = false;

    public function executeBeforeFirstTest(): void
    {
        self::$run->loaded();
    }

    public function executeBeforeTest(string $test): void
    {
        if (!$this->listening) {
            $this->listening = true;
            Run::fromStack(TestResult::class)->addListener($this);
            $this->startTest(Run::fromStack(Test::class));
        }
    }

    public function executeAfterLastTest(): void
    {
        self::$run->end();
    }

    public function startTest(Test $test): void
    {
        if (!$test instanceof TestCase) {
            self::$run->start(method_exists($test, 'getName') ? $test->getName() : get_class($test), '');
        } elseif (strpos(get_class($test), 'PHPUnit\Framework\\') !== 0) {
            self::$run->start(get_class($test), $test->getName(false), $test->usesDataProvider() ? $test->dataName() : null);
        } elseif (preg_match('/([\w\\\\]+)::(\w+)/', $test->getMessage(), $match)) { // it stands in for a test whose data provider failed
            self::$run->start($match[1], $match[2]);
        }
    }

    public function endTest(Test $test, float $time): void
    {
        self::$run->finish();
    }

    public function addError(Test $test, \Throwable $t, float $time): void
    {
        self::$run->note('error', ($t instanceof ExceptionWrapper ? $t->getClassName() : get_class($t)) . ': ' . $t->getMessage());
    }

    public function addFailure(Test $test, AssertionFailedError $e, float $time): void
    {
        self::$run->note('failed', $e->getMessage());
    }

    public function addWarning(Test $test, Warning $e, float $time): void
    {
        // A warning that was thrown has cut the test short. One about a deprecated assertion has not.
        if (!preg_match('/deprecated|PHPUnit 10/i', $e->getMessage())) {
            self::$run->note('skipped');
        }
    }

    public function addIncompleteTest(Test $test, \Throwable $t, float $time): void
    {
        self::$run->note('skipped');
    }

    public function addSkippedTest(Test $test, \Throwable $t, float $time): void
    {
        self::$run->note('skipped');
    }
}
