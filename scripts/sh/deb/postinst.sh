#!/bin/sh
# dpkg runs this with $1 "configure" once the package is unpacked and the old
# version's files are gone. Any other $1 ("abort-upgrade", "abort-remove",
# "triggered") leaves the running version alone.
set -e
# @library

case $1 in
configure)
	# @after_unpack
	# @after_cleanup
	;;
esac
# @raw
case $1 in
configure)
	# @finally
	;;
esac
