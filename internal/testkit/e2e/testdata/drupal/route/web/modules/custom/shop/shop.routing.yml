shop.opening_hours:
  path: '/opening-hours'
  defaults:
    _controller: '\Drupal\shop\Controller\OpeningHoursController::page'
    _title: 'Opening hours'
  requirements:
    # The page is for every visitor.
    _access: 'TRUE'
