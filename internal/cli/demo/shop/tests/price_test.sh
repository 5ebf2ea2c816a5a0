expect "a cart adds up" 2780 "$(subtotal <carts/small.txt)"
expect "a small order pays postage" 490 "$(shipping 2780)"
expect "cents keep their zero" "12.05 EUR" "$(euros 1205)"
