# Observing. These functions read the service manager, the processes and the
# state, and change nothing.

manager_running() {
	[ "$online" = yes ]
}

# Prints a line for each service that ctl knows, or each instance of a template:
#
#   NAME UNIT STATE PID RUN CRASHES FLAGS FROM AGE
#
# STATE is running, starting, changing (stopping, or queued), crashed, exited
# (by itself, with success), stopped, masked, job (a oneshot) or unknown. RUN differs
# for each start. CRASHES counts the manager's own restarts. FROM is the generation
# that its process runs, or "-" if there is none.
observe() {
	local name
	for name in ${1:-$(known_services)}; do
		if manager_running; then
			inspect_units "$(setting "$name" unit)"
		else
			printf '%s\n' "$(setting "$name" unit) unknown 0 - 0 -"
		fi | date_processes "$name"
	done
}

# Completes the service manager's lines about service $1.
date_processes() {
	local unit state pid run crashes flags started now from age noted generation
	while read -r unit state pid run crashes flags; do
		started='' from=- age=0
		[ "$pid" = 0 ] || started=$(start_time "$pid")
		now=$(clock)
		if [ -n "$started" ]; then
			from=$(generation_at "$1" "$started") age=$((now - started))
			# A daemon is younger than the process that chose its generation and forked it.
			if [ -f "$state_dir/starts/$unit" ] && read -r noted generation <"$state_dir/starts/$unit"; then
				[ "$noted" != "$this_boot/$run" ] || from=$generation
			fi
		elif [ "$state" = running ] && [ "$pid" = 0 ]; then
			age=$now
		fi
		printf '%s\n' "$1 $unit $state $pid $this_boot/$run $crashes $flags $from $age"
	done
}

# Prints the generation of a process of service $1 that started at time $2: "mixed"
# if that was during a swap, and "unversioned" if the service was not yet ours.
generation_at() {
	local boot time generation found=''
	if [ -f "$state_dir/services/$1/since" ] && read -r boot time <"$state_dir/services/$1/since"; then
		[ "$boot" != "$this_boot" ] || [ "$2" -gt "$time" ] || found=unversioned
	fi
	if [ -z "$found" ] && [ -f "$state_dir/swaps" ]; then
		while read -r boot time generation; do
			# One that started in the very tick in which a swap began may have read either link.
			[ "$generation" != mixed ] || time=$((time - 1))
			[ "$boot" != "$this_boot" ] || [ "$2" -le "$time" ] || found=$generation
		done <"$state_dir/swaps"
	fi
	printf '%s\n' "${found:-$(current_generation)}"
}

# Turns observe's lines into decide's, for the active generation $1. The policy is
# the recipe's "restart", or "never" if this machine does not want the service started.
situation() {
	local name unit state run flags from age place policy result baseline _
	while read -r name unit state _ run _ flags from age; do
		result=$(progress_of "$1" "$unit")
		place=$(place_of "$1" "$name" "$unit" "$run" "$from" "$result")
		policy=$(setting "$name" restart)
		baseline=$(baseline_of "$1" "$unit")
		# A fix revives a service that ended itself on trial, as it does a crashed one.
		[ "$place/$state/$baseline" != old/exited/crashing ] || state=crashed
		case $place/$state/$flags in
		due/*) if policy_allows "$unit" start; then policy=auto; else policy=never; fi ;;
		old/crashed/disabled*) policy=never ;;
		old/*) policy_allows "$unit" restart || policy=never ;;
		esac
		printf '%s\n' "$unit $state $place $policy ${result%% *} $baseline $age"
	done
}

# Prints the place in generation $1 of service $2's unit $3, given its RUN $4,
# FROM $5 and progress $6. Without a process, the run tells whether it is old.
place_of() {
	if [ -e "$state_dir/services/$2/dropped" ]; then
		echo dropped
	elif [ "$5" = "$1" ]; then
		echo new
	elif [ "$5" != - ]; then
		echo old
	elif [ -e "$state_dir/due/$3" ]; then
		echo due
	else
		case $6 in
		"before $4 "*) echo old ;;
		*) echo new ;;
		esac
	fi
}

# Prints the progress of unit $2 on generation $1, as next_progress describes it.
progress_of() {
	local line=''
	[ ! -f "$generations/$1/progress/$2" ] || read -r line <"$generations/$1/progress/$2"
	printf '%s\n' "${line:-none - 0 0 0 0}"
}

# Prints how unit $2 ran before generation $1, as decide describes it.
baseline_of() {
	local line='' file staged=''
	[ ! -f "$state_dir/staged" ] || read -r staged <"$state_dir/staged"
	if [ "$staged" != "$1" ] && [ -e "$generations/$staged/suspects/$2" ]; then
		line=suspect
	fi
	for file in "$state_dir/baselines/$2" "$state_dir/baselines/${2%%@*}@.service"; do
		[ -n "$line" ] || [ ! -f "$file" ] || read -r line <"$file"
	done
	printf '%s\n' "${line:-none}"
}

# Prints the standing of generation $1, as decide describes it.
standing_of() {
	if [ -z "$1" ]; then
		echo none
	elif [ -e "$state_dir/failed/$1" ]; then
		if [ -z "$(rollback_obstacle)" ]; then echo leaving; else echo failed; fi
	elif [ ! -e "$state_dir/good/$1" ]; then
		echo trial
	elif [ -e "$generations/$1/checking" ]; then
		echo checking
	else
		echo good
	fi
}

# Prints those of observe's lines in $1 whose unit is among $2.
select_units() {
	local name unit rest
	print_lines "$1" | while read -r name unit rest; do
		# shellcheck disable=SC2086 # a list of names
		! among "$unit" $2 || printf '%s\n' "$name $unit $rest"
	done
}

# Prints those of observe's lines in $2 whose process runs generation $1.
select_from() {
	print_lines "$2" | grep -F " $1 "
}
