#!/bin/sh
# ctl runs this after a rollback, before the services restart. $1 is the version
# that failed, $2 the one that is active again, and $3 the reason.
set -e
# @library

# @after_rollback
