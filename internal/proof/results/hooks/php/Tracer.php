<?php

namespace RalphResults;

use PHPUnit\Event\{Application, Code, Event, Test, TestRunner, TestSuite};

/** For PHPUnit 10 and later. */
final class Tracer implements \PHPUnit\Event\Tracer\Tracer
{
    private ?string $current = null;

    public function __construct(private Run $run)
    {
    }

    public function trace(Event $event): void
    {
        match (true) {
            $event instanceof TestRunner\Started => $this->run->loaded(),
            $event instanceof Application\Finished => $this->run->end(),
            $event instanceof Test\PreparationStarted => $this->start($event->test()),
            $event instanceof Test\Finished => $this->finish(),
            $event instanceof Test\Failed => $this->note($event->test(), 'failed', $event->throwable()->message()),
            $event instanceof Test\Errored => $this->note($event->test(), 'error', self::describe($event->throwable())),
            $event instanceof Test\PhpunitErrorTriggered => $this->note($event->test(), 'error', $event->message()),
            $event instanceof Test\Skipped, $event instanceof Test\MarkedIncomplete => $this->note($event->test(), 'skipped'),
            $event instanceof TestSuite\Skipped => $this->noteAll($event->testSuite()->tests(), 'skipped'),
            $event instanceof Test\BeforeFirstTestMethodErrored, $event instanceof Test\AfterLastTestMethodErrored => $this->noteClass($event, 'error'),
            $event instanceof Test\BeforeFirstTestMethodFailed, $event instanceof Test\AfterLastTestMethodFailed => $this->noteClass($event, 'failed'),
            default => null,
        };
    }

    private static function describe(Code\Throwable $throwable): string
    {
        return $throwable->className() . ': ' . $throwable->message();
    }

    private function start(Code\Test $test): void
    {
        if ($this->current === $test->id()) {
            return;
        }
        $this->current = $test->id();
        if (!$test->isTestMethod()) {
            $this->run->start($test->file(), '');
            return;
        }
        $data = $test->testData();
        $this->run->start($test->className(), $test->methodName(), $data->hasDataFromDataProvider() ? $data->dataFromDataProvider()->dataSetName() : null);
    }

    private function finish(): void
    {
        $this->current = null;
        $this->run->finish();
    }

    /** A test that fails or is skipped before it is prepared has no start and no end. */
    private function note(Code\Test $test, string $status, string $message = ''): void
    {
        $this->start($test);
        $this->run->note($status, $message);
    }

    private function noteAll(Code\TestCollection $tests, string $status): void
    {
        foreach ($tests as $test) {
            $this->note($test, $status);
        }
    }

    private function noteClass(Event $event, string $status): void
    {
        $this->run->start($event->testClassName(), $event->calledMethod()->methodName());
        $this->run->note($status, self::describe($event->throwable()));
        $this->finish();
    }
}
