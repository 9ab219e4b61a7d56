#!/bin/sh
# Stands before a tool. /tmp/fuse holds a count and a text. Each call that changes
# something and holds the text counts down, and at zero its whole cgroup is killed.
call="${0##*/} $*"
if [ -f /tmp/fuse ] && unit=$(grep -om 1 'upgrade-[0-9]*\.scope' /proc/self/cgroup); then
	read -r left text </tmp/fuse
	case $call in
	"systemctl show "* | "systemctl is-"*) ;;
	*"$text"*)
		echo $((left - 1)) "$text" >/tmp/fuse
		if [ "$left" = 1 ]; then
			echo "$call" >/tmp/tripped
			/usr/bin/systemctl kill --signal=KILL "$unit"
			sleep 60
		fi
		;;
	esac
fi
exec "/usr/bin/${0##*/}" "$@"
