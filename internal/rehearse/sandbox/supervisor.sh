#!/bin/sh
# Owns one container. It runs in a mount namespace of its own, so its mounts
# vanish with it, and in a session of its own, so it outlives an interrupted
# caller for long enough to clean up.
#
#   $1      the root to overlay
#   $2      shell commands to run in a chroot before the first boot
#   stdin   each line asks for a boot; the end of input destroys the container
#   stdout  the process ID of systemd-nspawn, once for each boot
set -eu

root=/run/sandbox/root
nspawn=

# Prints this run's cgroup in each hierarchy that systemd manages.
scratch_cgroups() {
	while IFS=: read -r _ controllers path; do
		case $controllers in
		name=systemd) hierarchy=/sys/fs/cgroup/systemd ;;
		'') hierarchy=/sys/fs/cgroup/unified ;;
		*) continue ;;
		esac
		if [ -f /sys/fs/cgroup/cgroup.procs ]; then
			[ -z "$controllers" ] || continue
			hierarchy=/sys/fs/cgroup
		fi
		if [ -d "$hierarchy$path" ]; then
			printf '%s\n' "$hierarchy${path%/}/pkgtool-sandbox-$$"
		fi
	done </proc/$$/cgroup
}

mount_overlay() {
	# Naming the lower layer "." spares its path from overlayfs's option syntax.
	cd "$1"
	mount --no-mtab -t tmpfs -o mode=0755 sandbox /run
	mkdir -p "$root" /run/sandbox/upper /run/sandbox/work
	mount --no-mtab -t overlay -o lowerdir=.,upperdir=/run/sandbox/upper,workdir=/run/sandbox/work sandbox "$root"
	cd /
}

# systemd 256 gave up cgroup v1, and systemd-nspawn gives a container what it finds on the host.
choose_cgroups() {
	version=$(chroot "$root" systemctl --version | sed -n '1s/^systemd \([0-9]*\).*/\1/p')
	if [ "${version:-0}" -lt 256 ] || [ -f /sys/fs/cgroup/cgroup.procs ]; then
		return
	elif [ ! -f /sys/fs/cgroup/unified/cgroup.procs ]; then
		echo "the root's systemd $version needs cgroup v2, which this machine has not mounted"
		return 1
	fi
	mount --no-mtab --bind /sys/fs/cgroup/unified /sys/fs/cgroup
}

# Nothing that the root has enabled may start. A chroot keeps its links inside it.
quieten_root() {
	chroot "$root" /bin/sh -eus <<'END'
rm -rf /etc/systemd/system/*.wants /etc/systemd/system/*.requires
rm -f /usr/sbin/policy-rc.d /etc/fstab
mkdir -p /etc/systemd/system
for unit in /lib/systemd/system/multi-user.target.wants/* /lib/systemd/system/timers.target.wants/* \
	systemd-timesyncd.service systemd-pstore.service systemd-firstboot.service ldconfig.service; do
	case ${unit##*/} in
	dbus* | '*') ;;
	*) ln -sf /dev/null "/etc/systemd/system/${unit##*/}" ;;
	esac
done
END
}

run_nspawn() {
	while read -r cgroup; do
		mkdir -p "$cgroup"
		echo 0 >"$cgroup/cgroup.procs"
	done <<END
$(scratch_cgroups)
END
	exec systemd-nspawn --quiet --directory="$root" --machine=pkgtool-sandbox --boot --register=no --keep-unit \
		--private-network --link-journal=no --resolv-conf=off --timezone=off --console=passive --settings=no \
		-- systemd.unit=multi-user.target
}

remove_cgroup() {
	attempts=200
	while [ -d "$1" ] && [ $((attempts -= 1)) -gt 0 ]; do
		find "$1" -name cgroup.procs -exec xargs -r -a {} kill -KILL \;
		find "$1" -depth -type d -exec rmdir {} + || sleep 0.05
	done 2>/dev/null
	[ ! -d "$1" ]
}

power_off() {
	[ -n "$nspawn" ] || return 0
	set +e
	kill -KILL "$nspawn" 2>/dev/null
	wait "$nspawn" 2>/dev/null
	nspawn=
	scratch_cgroups | while read -r cgroup; do
		remove_cgroup "$cgroup" || echo "could not remove $cgroup" >&2
	done
	rm -rf /run/systemd/nspawn
	set -e
}

trap power_off EXIT
trap 'exit 1' HUP INT PIPE TERM

mount_overlay "$1"
choose_cgroups >&2
quieten_root >&2
chroot "$root" /bin/sh -ec "$2" </dev/null >&2
while read -r _; do
	power_off
	run_nspawn </dev/null >&2 &
	nspawn=$!
	echo "$nspawn"
done
