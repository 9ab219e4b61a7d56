#!/bin/sh
# Keeps opening its own version's files, as an interpreter that imports late
# does, until $1.stop appears. It logs each failure in $1, and then "done".
bundle=${0%/bin/*}
read -r own <"$bundle/lib/version"
exec 2>>"$1"
: >"$1.started"
until [ -e "$1.stop" ]; do
	for file in "$bundle/lib/version" "$bundle/lib/$own/module"; do
		found=
		read -r found <"$file"
		[ "$found" = "$own" ] || echo "$file holds '$found'" >&2
	done
	# Another process must be able to start at any moment too.
	[ -z "${2:-}" ] || "$2" version >/dev/null || echo "$2 did not start" >&2
	sleep 0.01
done
echo 'done' >&2
