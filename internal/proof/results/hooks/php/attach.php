<?php
// Waits until PHPUnit's script asks for its main class. Loading the project's code any sooner would change what that code sees.

namespace RalphResults {
    function attach($class)
    {
        static $attached = false;
        if ($attached || ($class !== 'PHPUnit\TextUI\Command' && $class !== 'PHPUnit\TextUI\Application')) {
            return;
        }
        $attached = true;
        require __DIR__ . '/Run.php';
        if ($class === 'PHPUnit\TextUI\Application' && method_exists('PHPUnit\Event\Facade', 'instance')) {
            require __DIR__ . '/Tracer.php';
            \PHPUnit\Event\Facade::instance()->registerTracer(new Tracer(new Run()));
        } elseif (class_exists('PHPUnit\TextUI\XmlConfiguration\Extension')) { // 9.3 and later
            require __DIR__ . '/Listener.php';
            Listener::$run = new Run();
            array_splice($_SERVER['argv'], 1, 0, '--extensions=' . Listener::class);
        }
    }

    \spl_autoload_register('RalphResults\attach');
}

namespace Composer\Autoload {
    // Composer puts its loader first, by this name. Ours has to stay before it.
    function spl_autoload_register(...$args)
    {
        \spl_autoload_unregister('RalphResults\attach');
        return \spl_autoload_register(...$args) && \spl_autoload_register('RalphResults\attach', true, true);
    }
}
