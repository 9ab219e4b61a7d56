#!/bin/sh
# ctl uninstall runs this, without arguments, before it deletes the package's files.
set -e
# @library

# @before_remove
# @stop
