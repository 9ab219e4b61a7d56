#!/bin/sh
# Stands before a tool. /tmp/fuse holds a count and a text. Each call that changes
# something and holds the text counts down, and at zero its whole cgroup is killed:
# the package manager's, or the watcher's.
call="${0##*/} $*"
if [ -f /tmp/fuse ] && unit=$(grep -om 1 'upgrade-[0-9]*\.scope\|acme-ctl-watch[0-9-]*\.service' /proc/self/cgroup); then
	read -r left text </tmp/fuse
	case $call in
	"systemctl show"* | "systemctl is-"* | "systemctl list-"*) ;;
	*"$text"*)
		echo $((left - 1)) "$text" >/tmp/fuse
		if [ "$left" = 1 ]; then
			echo "$unit: $call" >/tmp/tripped
			/usr/bin/systemctl kill --signal=KILL "$unit"
			sleep 60
		fi
		;;
	esac
fi
exec "/usr/bin/${0##*/}" "$@"
