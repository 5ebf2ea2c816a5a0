# All amounts are in cents.

# subtotal adds up lines of "QUANTITY PRICE NAME" on standard input.
subtotal() {
	sum=0
	while read -r quantity price _; do
		sum=$((sum + quantity * price))
	done
	echo "$sum"
}

# shipping prints the postage for goods worth $1.
shipping() {
	echo 490
}

euros() {
	printf '%d.%02d EUR\n' $(($1 / 100)) $(($1 % 100))
}
