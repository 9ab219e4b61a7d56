#!/bin/sh
# rpm runs this at the end of a transaction that installed the package, when the
# old version is gone. $1 means nothing here. It repeats what %post did, which
# may have failed or been undone by the old version's removal.
set -e
# @library

# @after_unpack
# @after_cleanup
# @raw
# @finally
