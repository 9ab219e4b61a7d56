#!/bin/sh
# Starts a command from the active version, and pins it to that version: a
# program that went on reading through "current" would mix two after an upgrade.
#
# The open directory tells ctl not to delete the version. It is also opened
# before the link is read, so that there is no moment without that protection.
exec 9<@current@
pkgtool_bundle=$(cd -P @current@ && pwd) || exit 127
exec 9<"$pkgtool_bundle"
exec "$pkgtool_bundle/.pkgtool/commands/@command@" "$@"
