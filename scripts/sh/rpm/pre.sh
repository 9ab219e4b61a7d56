#!/bin/sh
# rpm runs this before it unpacks the package. $1 is the number of versions that
# will then be installed: 1 for a first install, more for an upgrade.
set -e
# @library

# @before_change
# @raw
# @before_unpack
