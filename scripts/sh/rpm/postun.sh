#!/bin/sh
# rpm runs this after it has removed a version. $1 is the number of versions
# that remain: 0 for a removal, more for an upgrade.
set -e
# @library

case $1 in
0)
	# @after_remove
	;;
*)
	# @replaced
	;;
esac
# @raw
