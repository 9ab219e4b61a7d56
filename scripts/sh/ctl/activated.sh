#!/bin/sh
# ctl runs this, without arguments, once the package's version is active and
# before its services restart.
set -e
# @library

# @after_activation
