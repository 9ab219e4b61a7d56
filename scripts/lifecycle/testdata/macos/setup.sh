#!/bin/sh
# Dresses a container as a Mac. The stand-ins are already in /mac/bin.
set -e
mkdir -p /private /Library/LaunchDaemons
ln -s /etc /var /private/
ln -sf /bin/bash /bin/sh
cd /mac/bin
for tool in cat chmod chown comm cp cut date find grep head ln ls mkdir mktemp mv readlink rm rmdir sed sort sync tail tr uniq xargs \
	shasum shlock stat sudo sysctl \
	flock getent groupadd md5sum realpath runuser setcap setpriv setsid sha256sum systemctl systemd-run timeout useradd; do
	ln -s tool "$tool"
done
