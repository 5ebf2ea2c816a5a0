<?php

/**
 * @file
 * Settings for a site that runs under DDEV.
 */

$databases['default']['default'] = [
  'driver' => 'mysql',
  'host' => 'db',
  'port' => 3306,
  'database' => 'db',
  'username' => 'db',
  'password' => 'db',
];
$settings['hash_salt'] = 'made up for tests';
$settings['config_sync_directory'] = '../config/sync';
$settings['skip_permissions_hardening'] = TRUE;
$settings['trusted_host_patterns'] = ['.*'];
$config['system.mail']['interface']['default'] = 'test_mail_collector';
