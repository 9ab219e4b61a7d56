#!/bin/bash
# Stands in for "pkgutil --volume / OPTION IDENTIFIER", over installer.sh's receipts.
PATH=/usr/bin
receipt=/var/db/receipts/$4
if [ "$1 $2" != "--volume /" ] || [ ! -f "$receipt.files" ]; then
	echo "No receipt for '$4' found at '$2'." >&2
	exit 1
fi
case $3 in
--pkg-info) printf 'package-id: %s\nversion: %s\nvolume: /\nlocation: \n' "$4" "$(<"$receipt.version")" ;;
--files) cat "$receipt.files" ;;
--forget) rm "$receipt.files" "$receipt.version" ;;
*) exit 1 ;;
esac
