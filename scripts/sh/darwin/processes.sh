# Processes on macOS.

parent_process() {
	ps -o ppid= -p "$1" | tr -d ' '
}

# With its ID, this tells a process from any later one. One that has exited
# prints nothing, even if it has not been reaped.
process_start() {
	LC_ALL=C TZ=UTC ps -o state= -o lstart= -p "$1" | while read -r process_state started; do
		case $process_state in
		Z*) ;;
		*) printf '%s\n' "$started" ;;
		esac
	done
}

# Scripts run under Apple's install service, not under installer(8), so the job
# is looked for above that too.
calling_processes() {
	printf '%s\n' "$caller"
	pgrep -x installer
}

# A job can also ask for an install in ways that leave no trace.
scripts_hide_caller() {
	true
}

belongs_to_unit() {
	# shellcheck disable=SC2046 # a list of numbers
	among "$unit_pid" $(process_chain "$1")
}

# Succeeds if process $1 runs from a generation, or is the same program as the service.
runs_product() {
	case $(ps -ww -o command= -p "$1") in
	*"$versions/"*) return 0 ;;
	esac
	[ "$(ps -ww -o comm= -p "$1")" = "$(ps -ww -o comm= -p "$unit_pid")" ]
}

package_manager_running() {
	pgrep -x installer >/dev/null
}

# Prints the paths beginning with $1 that any process runs, maps, has open or is in.
open_paths() {
	local line
	LC_ALL=en_US.UTF-8 lsof -nPw -Fn 2>/dev/null | LC_ALL=C grep -F "n$1" | while IFS= read -r line; do
		printf '%s\n' "${line#n}"
	done
}

# Runs a command as user $1 for at most $2 seconds. There is no timeout(1).
run_as() {
	local name="$1" ticks=$(($2 * 10)) pid
	shift 2
	# A background command gets its input only if it is told to.
	exec 7<&0
	sudo -n -H -u "$name" -- "$@" <&7 7<&- &
	pid=$!
	while kill -0 "$pid" 2>/dev/null && [ "$ticks" -gt 0 ]; do
		sleep 0.1
		ticks=$((ticks - 1))
	done
	if [ "$ticks" = 0 ]; then
		pkill -KILL -P "$pid"
		kill -KILL "$pid" 2>/dev/null
	fi
	wait "$pid"
}
