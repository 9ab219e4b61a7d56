# Waiting. Stopping a service kills its jobs, and one of them may be running
# this upgrade. When in doubt, it is not interrupted.

# Succeeds if driver $1 may interrupt the services in observe's lines $2. If not,
# it says why in "pending", and keeps drive's "hold" and "held_since" up to date.
wait_for_turn() {
	local reason
	reason=$(find_hold "$1" "$2")
	if [ -z "$reason" ] && [ "$1" = watcher ] && print_lines "$2" | grep -qE '^[^ ]+ [^ ]+ (running|job) '; then
		# A job needs a moment to send its result.
		sleep 2
		reason=$(find_hold "$1" "$2")
	fi
	[ -n "$reason" ] || return 0
	if [ "$reason" != "$hold" ]; then
		hold=$reason held_since=$(clock)
		relock "$1" && announce_hold "${reason#* }" "$2"
		release_lock
	elif [ $(($(clock) - held_since)) -gt "${reason%% *}00" ]; then
		# A removed product has nobody left to finish for it.
		[ -n "$(unpacked_packages)" ] || return 0
		hold=expired
	fi
	[ "$1" = script ] || sleep 0.5
	return 1
}

# Prints the units $1, and those that the manager would stop along with them, if
# any of observe's lines in $2 could be such a one.
with_dependents() {
	local units="$1" unit next
	if [ "$(select_units "$2" "$1")" != "$2" ]; then
		# shellcheck disable=SC2086 # lists of names
		set -- $units
		while [ $# -gt 0 ]; do
			unit=$1
			shift
			for next in $(dependents_of "$unit"); do
				# shellcheck disable=SC2086
				among "$next" $units || { units="$units $next" && set -- "$@" "$next"; }
			done
		done
	fi
	printf '%s\n' "$units"
}

# Prints "SECONDS REASON" if driver $1 must wait before it interrupts observe's
# lines $2. SECONDS is how long that may take.
find_hold() {
	local name unit state pid run from limit _
	print_lines "$2" | grep -qE '^[^ ]+ [^ ]+ (running [0-9]|job [1-9]|starting [1-9])' || return 0
	if process_alive "$state_dir/callers"; then
		echo "3600 the job that started this"
		return
	elif [ "$1" = watcher ] && package_manager_running; then
		echo "3600 the package manager to finish"
		return
	fi
	print_lines "$2" | while read -r name unit state pid run _ _ from _; do
		# The lock is not held, so a service may have gone while a probe ran.
		limit=$(setting "$name" busy_timeout 2>/dev/null) || continue
		if [ "$subcommand" = stop-package ] && is_being_removed "$name"; then
			continue
		elif [ "$state" = job ] && [ "$pid" != 0 ]; then
			printf '%s\n' "$limit $(unit_name "$unit") to finish"
			exit
		elif [ "$state" != running ]; then
			continue
		elif [ "$1" = script ] &&
			{ [ "$(setting "$name" restart)" = deferred ] || { called_by_script && scripts_hide_caller; }; }; then
			echo "3600 the package manager to finish"
			exit
		elif is_busy "$name" "$unit" "$pid" "$run" "$from"; then
			printf '%s\n' "$limit $(unit_name "$unit"), which is busy"
			exit
		fi
	done
}

# Says that observe's lines $2 are waiting for $1. Those that are down have
# nothing to lose, unless a dropped one still holds what they need.
announce_hold() {
	local units services name state _
	units=$(print_lines "$2" | cut -d ' ' -f 2 | tr '\n' ' ')
	if [ "$(read_value "$state_dir/pending")" != "waiting for $1" ] || called_by_script; then
		write_value "$state_dir/pending" "waiting for $1"
		log "waiting in the background for $1, before interrupting: ${units% }"
	fi
	hold_off_restarters "$units"
	services=$(select_units "$(observe)" "$units")
	for name in $(print_lines "$services" | cut -d ' ' -f 1); do
		[ ! -e "$state_dir/services/$name/dropped" ] || return 0
	done
	print_lines "$services" | situation "$(current_generation)" | while read -r unit state place policy result _; do
		if ! among "$state" running starting && needs_start "$state" "$place" "$policy" "$result"; then
			select_units "$services" "$unit"
		fi
	done | interrupt start
}

# Nothing is waiting any more, though some of observe's lines in $1 may be left old.
end_hold() {
	[ ! -e "$state_dir/pending" ] || rm -f "$state_dir/pending" "$state_dir/gave-up"
	[ ! -e "$state_dir/callers" ] || process_alive "$state_dir/callers" || rm -f "$state_dir/callers"
	hold_off_restarters "$(print_lines "$1" | old_units "$(current_generation)")"
}

# Driver $1 stops waiting for the action $2.
hand_over() {
	local reason advice="restart it yourself"
	if [ "$1" = script ]; then
		ensure_watcher
		return 0
	fi
	reason=$(read_value "$state_dir/pending")
	log "gave up $reason"
	rm -f "$state_dir/callers"
	note_value "$state_dir/gave-up" "$2"
	# After a rollback, that command would return to the failed version.
	! is_installed "$(current_generation)" || advice="run $prefix/ctl activate, or $advice"
	write_value "$state_dir/pending" "gave up $reason; $advice"
	sweep
}

called_by_script() {
	among "$subcommand" add-package settle stop-package drop-package
}

# Prints process $1 and its ancestors, nearest first.
process_chain() {
	local pid="$1"
	while [ "${pid:-0}" -gt 1 ]; do
		printf '%s\n' "$pid"
		pid=$(parent_process "$pid")
	done
}

# Records the processes to wait for, if one of observe's lines led to this call.
# A job can leave its service's cgroup, but it keeps its parent.
note_callers() {
	local services caller="$PPID" first chain name unit state main run from pid _
	services=$(grep -E '^[^ ]+ [^ ]+ (running|starting|job [1-9])') || return 0
	# Then our parent is the maintainer script, and the search starts above it.
	! called_by_script || caller=$(parent_process "$PPID")
	for first in $(calling_processes "$caller"); do
		chain=$(process_chain "$first")
		print_lines "$services" | while read -r name unit state main run _ _ from _; do
			for pid in $chain; do
				if belongs_to_unit "$pid" "$unit" "$main"; then
					list_job "$chain" "$name" "$unit" "$main" "$run" "$from" >>"$state_dir/callers"
					break
				fi
			done
		done
	done
}

# The job is the nearest of the product's own processes in chain $1. Any above it
# are workers, which never exit. If the busy probe knows of the work, it has the last
# word, because then that nearest process may be a worker with threads. The other
# arguments are is_busy's.
list_job() {
	local chain="$1" unit="$3" main="$4" pid jobs=1 inside=no
	shift
	[ "$(ask_busy "$@")" != yes ] || jobs=0
	for pid in $chain; do
		if belongs_to_unit "$pid" "$unit" "$main"; then
			inside=yes
		elif [ "$inside" = yes ]; then
			return
		fi
		if [ "$pid" = "$main" ]; then
			return
		elif [ "$inside" = yes ] && runs_product "$pid" "$main"; then
			[ "$jobs" -gt 0 ] || return
			jobs=0
		fi
		printf '%s\n' "$pid $(process_start "$pid")"
	done
}

# Records this process in the state's file $1.
note_process() {
	note_value "$state_dir/$1" "$$ $(process_start $$)"
}

# Succeeds if a process that file $1 lists is still alive.
process_alive() {
	local pid started
	[ -f "$1" ] || return
	while read -r pid started; do
		if [ -n "$started" ] && [ "$(process_start "$pid")" = "$started" ]; then
			return 0
		fi
	done <"$1"
	return 1
}
