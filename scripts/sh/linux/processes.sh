# Processes on Linux.

# Prints field $2 of /proc/$1/stat, counted from the one after the name. A
# process that has exited prints nothing, even if it has not been reaped.
process_field() {
	local line field="$2"
	{ IFS= read -r line <"/proc/$1/stat"; } 2>/dev/null || return 0
	# shellcheck disable=SC2086 # the fields are numbers and one letter
	set -- ${line##*) }
	if [ $# -ge "$field" ] && [ "$1" != Z ]; then
		shift $((field - 1))
		printf '%s\n' "$1"
	fi
}

parent_process() {
	process_field "$1" 2
}

# With its ID, this tells a process from any later one.
process_start() {
	process_field "$1" 20
}

# Prints when process $1 started, in hundredths of a second.
start_time() {
	process_start "$1"
}

# Prints the time on the same clock: that at which this subshell started.
clock() (
	if [ -r /proc/self/stat ]; then process_start self; else echo 0; fi
)

boot_id() {
	local boot=none
	[ ! -r /proc/sys/kernel/random/boot_id ] || read -r boot </proc/sys/kernel/random/boot_id
	printf '%s\n' "$boot"
}

# Prints the processes above which to look for a job, given ctl's caller $1.
calling_processes() {
	printf '%s\n' "$1"
}

scripts_hide_caller() {
	false
}

# Succeeds if process $1 is part of unit $2, whose main process is $3.
belongs_to_unit() {
	local line
	[ -r "/proc/$1/cgroup" ] || return
	while IFS= read -r line; do
		case $line in
		*/"$2" | */"$2"/*) return 0 ;;
		esac
	done <"/proc/$1/cgroup"
	return 1
}

# Succeeds if process $1 runs from a generation, or is the same program as the service's
# process $2. Its libraries prove nothing: any child may inherit their search path.
runs_product() {
	local real program
	# dnf is Python, as the service may be.
	if holds_package_lock "$1"; then
		return 1
	fi
	real=$(cd -P "$versions" 2>/dev/null && pwd) || real=$versions
	program=$(readlink "/proc/$1/exe")
	if grep -qsF "$real/" "/proc/$1/cmdline"; then
		return 0
	fi
	case $program in
	"$real"/*) true ;;
	*/sh | */dash | */bash | */busybox) false ;;
	*) [ "$program" = "$(readlink "/proc/$2/exe")" ] ;;
	esac
}

# Only a process of root counts, so that no user can hold up a restart.
holds_package_lock() {
	# shellcheck disable=SC2010 # only the links' targets are read
	grep -q " $1 " /proc/locks && QUOTING_STYLE=literal ls -ln "/proc/$1/fd/" 2>/dev/null |
		grep -qE '^[^ ]+ +1 +0 .*/(dpkg/lock|dpkg/lock-frontend|\.rpm\.lock)$'
}

package_manager_running() {
	local kind pid _
	while read -r _ kind _ _ pid _; do
		if [ "$kind" = POSIX ] && holds_package_lock "$pid"; then
			return 0
		fi
	done </proc/locks
	# zypper holds rpm's lock only while it installs each package.
	pid=$(read_value /run/zypp.pid)
	[ -n "$pid" ] && [ -n "$(process_start "$pid")" ]
}

# Prints the paths beginning with $1 that any process runs, maps, has open or is in.
open_paths() {
	local line
	{
		printf '%s\n' /proc/[0-9]*/exe /proc/[0-9]*/cwd /proc/[0-9]*/fd/ |
			QUOTING_STYLE=literal for_listed ls -l
		printf '%s\n' /proc/[0-9]*/maps | for_listed cat
	} 2>/dev/null | LC_ALL=C grep -aF "$1" | while IFS= read -r line; do
		line=${line% (deleted)}
		printf '%s\n' "$1${line#*"$1"}"
	done
}

command_lines() {
	printf '%s\n' /proc/[0-9]*/cmdline | for_listed cat 2>/dev/null | tr '\0' '\n'
}

# Becomes the command from $4 on, as the account $1 (UID:GID) with the groups $2,
# in the network and file system of process $3, and with no terminal or environment.
# The package manager may have given its scripts neither the network nor /tmp.
run_as() {
	local account="$1" groups="$2" pid="$3"
	shift 3
	[ "$account" = 0:0 ] || set -- chroot --userspec="$account" --groups="${groups:-${account#*:}}" / "$@"
	if [ "$pid" != 0 ] && [ -e "/proc/$pid/ns/net" ]; then
		exec 5<"/proc/$pid/ns/mnt" 6<"/proc/$pid/ns/net"
	fi
	# In a user namespace, the service could have mounted its own programs for root to run.
	if [ "$pid" = 0 ] || ! same_file "/proc/$pid/ns/user" /proc/self/ns/user; then
		[ -e /proc/1/ns/net ] || exec env -i PATH="$PATH" setsid "$@"
		exec 5</proc/1/ns/mnt 6</proc/1/ns/net
	fi
	# A sandbox may hide what a probe needs.
	if ! same_file /proc/self/fd/5 /proc/self/ns/mnt &&
		! nsenter --mount=/proc/self/fd/5 chroot / test -d "$versions"; then
		exec 5</proc/1/ns/mnt
	fi
	if ! same_file /proc/self/fd/5 /proc/self/ns/mnt || ! same_file /proc/self/fd/6 /proc/self/ns/net; then
		set -- nsenter --mount=/proc/self/fd/5 --net=/proc/self/fd/6 -- "$@"
	fi
	exec env -i PATH="$PATH" setsid "$@"
}

# Kills process $1, and the process group that it leads.
kill_tree() {
	kill -KILL "-$1" || kill -KILL "$1"
}

# What is kept for probes holds the service's environment, which should not reach a disk.
probe_directory() {
	printf '%s\n' "$root/run/pkgtool/$package"
}

uninstall() {
	warn "on Linux, remove $package with the package manager"
	exit 2
}
