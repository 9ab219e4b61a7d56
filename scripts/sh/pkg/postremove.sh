#!/bin/sh
# ctl uninstall runs this once the package's files are gone. $1 is "--purge" if
# the configuration is to go too.
set -e
# @library

# @after_remove
case $1 in
--purge)
	# @after_purge
	;;
esac
