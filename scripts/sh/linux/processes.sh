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

calling_processes() {
	printf '%s\n' "$caller"
}

scripts_hide_caller() {
	false
}

belongs_to_unit() {
	local line
	[ -r "/proc/$1/cgroup" ] || return
	while IFS= read -r line; do
		case $line in
		*/"$unit" | */"$unit"/*) return 0 ;;
		esac
	done <"/proc/$1/cgroup"
	return 1
}

# Succeeds if process $1 runs from a generation, or is the same program as the
# service. Its libraries prove nothing: LD_LIBRARY_PATH lends them to any child.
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
	*) [ "$program" = "$(readlink "/proc/$unit_pid/exe")" ] ;;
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
	return 1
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

# Runs a command as user $1 for at most $2 seconds, away from our terminal and environment.
run_as() {
	local name="$1" limit="$2" home
	shift 2
	home=$(getent passwd "$name" | cut -d : -f 6)
	if [ "$name" = root ]; then
		true
	elif command -v setpriv >/dev/null; then
		set -- setpriv --reuid "$name" --regid "$(id -g "$name")" --init-groups "$@"
	else
		set -- runuser -u "$name" -- "$@"
	fi
	env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME="$home" USER="$name" LOGNAME="$name" \
		setsid timeout -s KILL "$limit" "$@"
}

uninstall() {
	warn "on Linux, remove $package with the package manager"
	exit 2
}
