#!/bin/sh
# Installer runs this before it places the files. $1 is the package's path, $2
# the install location, and $3 the target volume.
set -e
export PKGTOOL_VOLUME="${3%/}"
# @library

# @before_change
# @raw
# @before_unpack
