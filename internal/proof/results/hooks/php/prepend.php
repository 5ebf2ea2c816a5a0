<?php
// PHP reads this before each script. It changes nothing unless the script is PHPUnit, and must parse in any PHP.
if (PHP_SAPI === 'cli' && PHP_VERSION_ID >= 70300 && is_dir((string) getenv('RALPH_RESULTS'))
    && preg_match('/^(simple-)?phpunit[-\d.]*$/', basename($_SERVER['argv'][0]))
    && !preg_grep('/^(-h$|--(help|version|check-|atleast-|list-|generate-conf|migrate-|warm-))/', $_SERVER['argv'])) {
    require __DIR__ . '/attach.php';
}
