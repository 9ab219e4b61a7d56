#!/bin/sh
# Installer runs this once the files are in place and the old version's are gone.
# $1 is the package's path, $2 the install location, and $3 the target volume.
set -e
export PKGTOOL_VOLUME="${3%/}"
# @library

# @after_unpack
# @after_cleanup
# @raw
# @finally
