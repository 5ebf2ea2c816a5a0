#!/bin/sh
# Stands in for the program of its name, and runs the next one on the PATH.
name=${0##*/} hooks=${0%/*/*} rest=$PATH: PATH=
while [ -n "$rest" ]; do
	[ "${rest%%:*}" = "${0%/*}" ] || PATH=$PATH${PATH:+:}${rest%%:*}
	rest=${rest#*:}
done
[ -d "${RALPH_RESULTS-}" ] && . "$hooks/$name.sh"
exec "$name" "$@"
