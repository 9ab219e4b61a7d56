#!/bin/sh
# Runs between the swap and the restart. If it fails, the swap is undone.
set -eu
echo "fleet-master: upgraded from $OLD_VERSION to $NEW_VERSION"
"$BUNDLE/bin/python3" -I "$BUNDLE/fleet.py" call
