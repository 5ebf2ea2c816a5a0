<?php

final class Price {

  public static function format(int $cents): string {
    return "$cents cents";
  }

}
