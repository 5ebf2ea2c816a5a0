<?php

final class Price {

  public static function format(int $cents): string {
    return number_format($cents / 100, 2, ',', '.') . ' EUR';
  }

}
