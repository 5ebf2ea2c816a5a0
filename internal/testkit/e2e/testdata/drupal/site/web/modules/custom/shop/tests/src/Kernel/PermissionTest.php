<?php

namespace Drupal\Tests\shop\Kernel;

use Drupal\KernelTests\KernelTestBase;

/**
 * Tests the shop's permissions.
 *
 * @group shop
 */
class PermissionTest extends KernelTestBase {

  /**
   * {@inheritdoc}
   */
  protected static $modules = ['system', 'user', 'shop'];

  /**
   * Tests that the shop can be given a manager.
   */
  public function testPermissionExists(): void {
    $permissions = $this->container->get('user.permissions')->getPermissions();
    $this->assertArrayHasKey('manage shop', $permissions);
  }

}
