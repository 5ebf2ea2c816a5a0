<?xml version="1.0" encoding="UTF-8"?>
<phpunit bootstrap="src/autoload.php" cacheResult="false">
  <testsuites>
    <testsuite name="shop">
      <directory>tests</directory>
    </testsuite>
  </testsuites>
</phpunit>
