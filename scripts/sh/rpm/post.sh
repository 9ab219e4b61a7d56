#!/bin/sh
# rpm runs this once the package is unpacked, with $1 1 for a first install and
# more for an upgrade. The old version's files and scripts are still to go, so
# the services wait for %posttrans.
set -e
# @library

# @after_unpack
# @raw
