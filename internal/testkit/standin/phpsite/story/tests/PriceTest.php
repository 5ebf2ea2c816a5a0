<?php

final class PriceTest extends PHPUnit\Framework\TestCase {

  public function testStoredPriceIsShownInEuros(): void {
    $this->assertSame('4,50 EUR', Price::format((new Catalogue())->prices()['Tea']));
  }

}
