#!/bin/sh
# dpkg runs this with $1 "remove" once the files are gone, and then with "purge"
# if the configuration is to go too. "upgrade" means that another version has
# been unpacked, and "abort-install" that a first install was given up.
set -e
# @library

case $1 in
remove)
	# @after_remove
	;;
purge)
	# @after_purge
	;;
upgrade)
	# @replaced
	;;
abort-install)
	# @abandoned
	;;
esac
# @raw
