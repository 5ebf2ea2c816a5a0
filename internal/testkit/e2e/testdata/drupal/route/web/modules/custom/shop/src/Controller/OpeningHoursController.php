<?php

namespace Drupal\shop\Controller;

use Drupal\Core\Controller\ControllerBase;

/**
 * Shows when the shop is open.
 */
class OpeningHoursController extends ControllerBase {

  /**
   * Builds the page.
   *
   * @return array<string, mixed>
   *   A render array.
   */
  public function page(): array {
    return ['#markup' => $this->t('Open from 9 to 18.')];
  }

}
