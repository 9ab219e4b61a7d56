#!/bin/sh
# dpkg runs this before it unpacks the package. $1 is "install", "upgrade", or
# "abort-upgrade" when it is backing out of an upgrade to another version.
set -e
# @library

# dpkg-reconfigure also says "upgrade", but it unpacks nothing.
action=$1
if [ "${DEBCONF_RECONFIGURE:-}" = 1 ]; then
	action=reconfigure
fi

case $action in
install | upgrade)
	# @before_change
	;;
esac
# @raw
case $action in
install | upgrade)
	# @before_unpack
	;;
esac
