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

# Prints when process $1 started, in hundredths of a second.
start_time() {
	process_start "$1" | as_time
}

# Prints the time on the same clock.
clock() {
	TZ=UTC /bin/sh -c 'ps -o lstart= -p $$' | as_time
}

# Turns "Mon Jan  2 15:04:05 2006" into a number that grows as time does.
as_time() {
	local month day time year months=MarAprMayJunJulAugSepOctNovDecJanFeb minutes _
	read -r _ month day time year || return 0
	months=${months%%"$month"*} minutes=${time#*:}
	month=$((${#months} / 3))
	# A year that starts in March ends with its leap day.
	year=$((year - 2000 - month / 10))
	day=$((year * 365 + year / 4 + (153 * month + 2) / 5 + day))
	printf '%s\n' "$((day * 86400 + (1${time%%:*} - 100) * 3600 + (1${minutes%:*} - 100) * 60 + 1${time##*:} - 100))00"
}

boot_id() {
	sysctl -n kern.bootsessionuuid
}

# Scripts run under Apple's install service, not under installer(8), so the job
# is looked for above that too.
calling_processes() {
	printf '%s\n' "$1"
	pgrep -x installer
}

# A job can also ask for an install in ways that leave no trace.
scripts_hide_caller() {
	true
}

# Succeeds if process $1 is part of job $2, whose process is $3.
belongs_to_unit() {
	# shellcheck disable=SC2046 # a list of numbers
	among "$3" $(process_chain "$1")
}

# Succeeds if process $1 runs from a generation, or is the same program as the service's process $2.
runs_product() {
	case $(ps -ww -o command= -p "$1") in
	*"$versions/"*) return 0 ;;
	esac
	[ "$(ps -ww -o comm= -p "$1")" = "$(ps -ww -o comm= -p "$2")" ]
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

command_lines() {
	ps -axww -o command=
}

# Becomes the command from $4 on, as the user $1.
run_as() {
	local name="$1"
	shift 3
	exec sudo -n -H -u "$name" -- "$@"
}

kill_tree() {
	pkill -KILL -P "$1"
	kill -KILL "$1"
}

probe_directory() {
	printf '%s\n' "$state_dir/probes"
}
