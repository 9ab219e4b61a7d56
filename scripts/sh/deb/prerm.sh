#!/bin/sh
# dpkg runs this with $1 "remove" before it removes the package. With "upgrade",
# "failed-upgrade" or "deconfigure" the services must keep running.
set -e
# @library

case $1 in
remove)
	# @before_remove
	;;
esac
# @raw
case $1 in
remove)
	# @stop
	;;
esac
