#!/bin/sh
# Prints the bill for a cart: sh total.sh carts/small.txt
set -eu
. "$(dirname "$0")/lib/price.sh"

goods=$(subtotal <"$1")
postage=$(shipping "$goods")
echo "Goods     $(euros "$goods")"
echo "Shipping  $(euros "$postage")"
echo "Total     $(euros $((goods + postage)))"
