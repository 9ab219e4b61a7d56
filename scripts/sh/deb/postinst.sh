#!/bin/sh
# dpkg runs this with $1 "configure" once the package is unpacked and the old
# version's files are gone. Any other $1 ("abort-upgrade", "abort-remove",
# "triggered") leaves the running version alone, except that a package which was
# stopped in favour of another is started again if that one fails to install.
set -e
# @library

case $1/${2:-} in
configure/*)
	# @after_unpack
	# @after_cleanup
	;;
esac
# @raw
case $1/${2:-} in
configure/*)
	# @finally
	;;
abort-remove/in-favour)
	# @reprieved
	;;
esac
