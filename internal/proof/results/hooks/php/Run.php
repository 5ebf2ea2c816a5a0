<?php

namespace RalphResults;

use PHPUnit\Framework\TestCase;
use PHPUnit\Framework\TestSuite;

/** Writes one run's events, which events.go reads. */
final class Run
{
    private $file;
    private $hooks;
    private $root;
    private $loaded = false;
    private $test;

    public function __construct()
    {
        $this->file = fopen(getenv('RALPH_RESULTS') . '/events.' . bin2hex(random_bytes(8)), 'a');
        $this->hooks = getenv('RALPH_RESULTS_HOOKS');
        $this->root = realpath(getenv('RALPH_RESULTS_ROOT'));
        $this->hideHooks();
        $this->say(['event' => 'begin', 'runner' => 'phpunit', 'root' => $this->root]);
        register_shutdown_function(function () {
            $this->loaded || $this->blameLastFile();
        });
    }

    private function hideHooks()
    {
        foreach (['RALPH_RESULTS', 'RALPH_RESULTS_HOOKS', 'RALPH_RESULTS_ROOT', 'PATH', 'PYTHONPATH', 'PHP_INI_SCAN_DIR', 'NODE_OPTIONS'] as $name) {
            $entries = explode(':', str_replace("--require \"$this->hooks/node/preload.cjs\"", '', (string) getenv($name)));
            $value = strpos($name, 'RALPH_') === 0 ? '' : implode(':', preg_grep('{^' . preg_quote("$this->hooks/") . '}', $entries, PREG_GREP_INVERT));
            putenv($value === '' ? $name : "$name=$value");
            unset($_SERVER[$name], $_ENV[$name]);
            if ($value !== '') {
                $_SERVER[$name] = $value;
            }
        }
    }

    /** PHPUnit gives up on the first file that does not load. */
    private function blameLastFile()
    {
        $own = preg_grep('{^' . preg_quote("$this->root/") . '.*(Test|bootstrap)\.php$}', get_included_files());
        if ($own) {
            $this->say(['event' => 'unloaded', 'file' => end($own)]);
        }
        if ($own && (error_get_last()['type'] ?? 0) & (E_ERROR | E_PARSE | E_COMPILE_ERROR)) {
            $this->end();
        }
    }

    /** Is called from within PHPUnit's runner, whose suite it narrows to the wanted files if it has one of them. */
    public function loaded()
    {
        $this->loaded = true;
        $suite = self::fromStack(TestSuite::class);
        if ($suite && is_file("$this->hooks/only")) {
            $files = preg_filter('/^/', addcslashes("$this->root/", '\\$'), file("$this->hooks/only", FILE_IGNORE_NEW_LINES));
            self::narrow($suite, $files);
        }
    }

    private static function narrow($test, array $files): bool
    {
        if (!$test instanceof TestSuite) {
            return $test instanceof TestCase && in_array(self::fileOf(get_class($test)), $files, true);
        }
        $kept = array_filter($test->tests(), function ($child) use ($files) {
            return self::narrow($child, $files);
        });
        if ($kept && !in_array(self::fileOf(method_exists($test, 'name') ? $test->name() : $test->getName()), $files, true)) {
            $test->setTests(array_values($kept));
        }
        return (bool) $kept;
    }

    /** Returns an object that PHPUnit gives no extension, from the calls that led here. */
    public static function fromStack(string $class)
    {
        foreach (debug_backtrace() as $call) {
            foreach (array_merge([$call['object'] ?? null], $call['args'] ?? []) as $value) {
                if ($value instanceof $class) {
                    return $value;
                }
            }
        }
        return null;
    }

    private static function fileOf(string $class): string
    {
        return class_exists($class, false) ? (string) (new \ReflectionClass($class))->getFileName() : '';
    }

    /** @param int|string|null $dataSet */
    public function start(string $class, string $method, $dataSet = null)
    {
        $this->finish();
        $name = $method . ($dataSet === null ? '' : (is_int($dataSet) ? " with data set #$dataSet" : " with data set \"$dataSet\""));
        $group = $method === '' ? $class : "$class::$method";
        $this->test = ['event' => 'test', 'id' => $group . substr($name, strlen($method)), 'name' => $name ?: $class, 'group' => $group, 'file' => self::fileOf($class)];
        $this->say($this->test);
        $this->test['status'] = 'passed';
    }

    /** The first thing that goes wrong is the test's outcome. */
    public function note(string $status, string $message = '')
    {
        if ($this->test && !in_array($this->test['status'], ['failed', 'error'], true)) {
            $this->test = ['status' => $status, 'message' => substr($message, 0, 1000)] + $this->test;
        }
    }

    public function finish()
    {
        if ($this->test) {
            $this->say($this->test);
        }
        $this->test = null;
    }

    public function end()
    {
        $this->loaded = true;
        $this->finish();
        $this->say(['event' => 'end']);
    }

    private function say(array $event)
    {
        fwrite($this->file, json_encode($event, JSON_INVALID_UTF8_SUBSTITUTE) . "\n");
    }
}
