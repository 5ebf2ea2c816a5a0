<?php

namespace Drupal\Tests\shop\Kernel;

use Drupal\KernelTests\KernelTestBase;
use Symfony\Component\HttpFoundation\Request;

/**
 * Tests the page with the opening hours.
 *
 * @group shop
 */
class OpeningHoursTest extends KernelTestBase {

  /**
   * {@inheritdoc}
   */
  protected static $modules = ['system', 'user', 'shop'];

  /**
   * Tests that a visitor sees the hours.
   */
  public function testVisitorSeesTheHours(): void {
    $this->installConfig(['system']);
    $request = Request::create('/opening-hours');
    $response = $this->container->get('http_kernel')->handle($request);
    $this->assertSame(200, $response->getStatusCode());
    $page = (string) $response->getContent();
    $this->assertStringContainsString('Open from 9 to 18.', $page);
  }

}
