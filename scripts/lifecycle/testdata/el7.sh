#!/bin/bash
# Stands before a tool, and takes from it what came after EL 7: systemd 219,
# util-linux 2.23 and coreutils 8.22.
tool=${0##*/}

for argument; do
	case "$tool $argument" in
	"systemd-detect-virt --chroot" | "systemd-detect-virt -r" | "systemd-run --no-block" | "setpriv --init-groups" | \
		"setpriv --reset-env" | "systemctl --value" | "systemctl --wait" | "systemctl -P" | "env -C" | "env --chdir"*)
		echo "$tool: unrecognized option '$argument'" >&2
		exit 1
		;;
	esac
done

case "$tool $*" in
systemctl*" show "*)
	set -o pipefail
	"/usr/bin/$tool" "$@" | sed -E '/^(NRestarts|InvocationID)=/d; s/^StartLimitIntervalUSec=/StartLimitInterval=/'
	;;
"sync "?*) echo "sync: ignoring all arguments" >&2 ;;
*) exec "/usr/bin/$tool" "$@" ;;
esac
