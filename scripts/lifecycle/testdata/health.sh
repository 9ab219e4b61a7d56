#!/bin/sh
# With the argument "wait", it spares the caller a second between tries.
[ ! -e "${0%/bin/*}/sick" ] || exit 1
until "${0%/*}/agent" ping; do
	[ "${1:-}" = wait ] || exit 1
	sleep 0.05
done
