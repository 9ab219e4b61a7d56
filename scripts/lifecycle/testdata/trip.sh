#!/bin/sh
# Stands before a tool. Each call that changes something counts /tmp/fuse down,
# and at zero everything in the caller's cgroup is killed.
tool=${0##*/}
if [ -f /tmp/fuse ] && [ "$1" != show ] && unit=$(grep -om 1 'upgrade-[0-9]*\.scope' /proc/self/cgroup); then
	read -r left </tmp/fuse
	echo $((left - 1)) >/tmp/fuse
	if [ "$left" = 1 ]; then
		echo "$tool $*" >/tmp/tripped
		/usr/bin/systemctl kill --signal=KILL "$unit"
		sleep 60
	fi
fi
exec "/usr/bin/$tool" "$@"
