#!/bin/sh
# dpkg runs this before it unpacks the package. $1 is "install", "upgrade", or
# "abort-upgrade" when it is backing out of an upgrade to another version.
set -e
# @library

upgrading=no
if [ "$1" = upgrade ]; then
	upgrading=yes
fi

case $1 in
install | upgrade)
	# @before_change
	;;
esac
# @raw
case $1 in
install | upgrade)
	# @before_unpack
	;;
esac
