#!/bin/sh
# Starts a command from the active version, and pins it to that version: a
# program that went on reading through "current" would mix two after an upgrade.
#
# The open directory tells ctl not to delete the version. It is also opened
# before the link is read, so that there is no moment without that protection.
# It takes a descriptor that the caller has not; with none left, ctl still sees
# the version in the program's own files and command line.
pkgtool_hold() { :; }
for pkgtool_fd in 9 8 7 6 5 4 3; do
	if ! { true <&"$pkgtool_fd"; } 2>/dev/null; then
		eval "pkgtool_hold() { exec $pkgtool_fd<\"\$1\"; }"
		break
	fi
done
pkgtool_hold @current@
pkgtool_bundle=$(cd -P @current@ && pwd) || exit 127
pkgtool_hold "$pkgtool_bundle"
exec "$pkgtool_bundle/.pkgtool/commands/@command@" "$@"
