#!/bin/sh
# rpm runs this before it removes a version. $1 is the number of versions that
# will remain: 0 for a removal, more for an upgrade, which must stop nothing.
set -e
# @library

case $1 in
0)
	# @before_remove
	;;
esac
# @raw
case $1 in
0)
	# @stop
	;;
esac
