<?php

final class CatalogueTest extends PHPUnit\Framework\TestCase {

  public function testReadsPricesFromTheDatabase(): void {
    $this->assertSame(450, (new Catalogue())->prices()['Tea']);
  }

}
