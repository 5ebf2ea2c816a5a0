#!/bin/sh
# Runs every tests/*_test.sh. A test is a line: expect WHAT WANTED GOT
cd "$(dirname "$0")/.." || exit 1
. ./lib/price.sh

failed=0
expect() {
	if [ "$2" = "$3" ]; then
		echo "ok    $1"
	else
		echo "FAIL  $1: wanted $2, got $3"
		failed=1
	fi
}

for file in tests/*_test.sh; do
	. "./$file"
done
exit "$failed"
