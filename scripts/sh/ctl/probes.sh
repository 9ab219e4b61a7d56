# The health and busy probes that a recipe supplies.

# Asks each of observe's lines in $1 that is on trial, and prints "pass RUN UNIT;" or "fail RUN UNIT;".
probe_health() {
	local current name unit state pid run from _
	current=$(current_generation)
	among "$(standing_of "$current")" trial checking || return 0
	print_lines "$1" | while read -r name unit state pid run _ _ from _; do
		[ "$state" = running ] && among "$from" "$current" - || continue
		[ -f "$versions/$current/.pkgtool/commands/$name.health" ] &&
			[ -f "$state_dir/services/$name/settings" ] || continue
		if run_probe health "$(setting "$name" health_timeout)" "$name" "$unit" "$pid" "$run" "$current"; then
			printf '%s\n' "pass $run $unit;"
		else
			printf '%s\n' "fail $run $unit;"
		fi
	done
}

# Prints the baseline that a running service shows, if it shows one. The arguments
# are its NAME, UNIT, PID, RUN, FROM and AGE, and the baseline known so far.
probe_baseline() {
	local limit tries=3
	limit=$(setting "$1" health_timeout)
	if [ ! -f "$versions/$(probing_generation "$1" "$5")/.pkgtool/commands/$1.health" ]; then
		[ "$6" -lt 200 ] && [ "$7" != none ] || echo healthy
		return
	fi
	while true; do
		run_probe health "$limit" "$1" "$2" "$3" "$4" "$5"
		case $? in
		0) echo healthy && return ;;
		137) break ;;
		esac
		# A failure excuses the next version, so it must be more than a slow start or a blip.
		[ "$7" = healthy ] && [ "$6" -ge "${limit}00" ] || break
		tries=$((tries - 1))
		[ "$tries" -gt 0 ] || { echo unhealthy && return; }
		sleep 1
	done
	[ "$7" = healthy ] || echo unhealthy
}

# Prints yes, no or unknown. The arguments are a service's NAME, UNIT, PID, RUN and FROM.
ask_busy() {
	if [ ! -f "$versions/$(probing_generation "$1" "$5")/.pkgtool/commands/$1.busy" ]; then
		echo no
		return
	fi
	run_probe busy 30 "$@"
	# From 125 up, the probe could not be started or was killed.
	case $? in
	0) echo yes ;;
	12[5-9] | 1[3-9]? | 2??) echo unknown ;;
	*) echo no ;;
	esac
}

# No answer counts as busy, except from a failed generation's service that has
# never been healthy. That has taken no work, and its probe is as broken as it is.
is_busy() {
	case $(ask_busy "$@") in
	yes) true ;;
	no) false ;;
	*) [ ! -e "$state_dir/failed/$5" ] || [ "$(read_value "$(probe_directory)/$2.healthy")" = "$4" ] ;;
	esac
}

# Prints whose probes suit a process of service $1 and generation $2. One from an
# ordinary package or a swap has none, so it borrows the nearest that has the service.
probing_generation() {
	local name
	if [ -f "$versions/$2/.pkgtool/commands/$1.health" ] || { [ -d "$versions/$2" ] && has_service "$2" "$1"; }; then
		printf '%s\n' "$2"
		return
	fi
	for name in $(current_generation) $(list_generations); do
		! has_service "$name" "$1" || { printf '%s\n' "$name" && return; }
	done
	if [ -d "$versions/$2" ]; then printf '%s\n' "$2"; else current_generation; fi
}

# Runs the probe $1, health or busy, for at most $2 seconds. The other arguments
# are the service's NAME, UNIT, PID, RUN and FROM.
run_probe() (
	kind=$1 limit=$2 name=$3 unit=$4 pid=$5 run=$6
	bundle=$versions/$(probing_generation "$name" "$7")
	context=$(probe_directory)/$unit
	make_private "${context%/*}" || return 125
	# The unit on disk may by now be the next version's, so this is read once for each run.
	if [ "$(read_value "$context")" != "$run" ]; then
		note_value "$context" "$run$newline$(probe_context "$name" "$unit" "$bundle")" || return 125
	fi
	{ read -r _ && read -r account groups && IFS= read -r directory; } <"$context" || return 125
	# shellcheck disable=SC2094,SC2016 # two different files; the inner shell expands its own variables
	supervise "$limit" "$pid" run_as "$account" "$groups" "$pid" /bin/sh -c '
		read -r _ && read -r _ && read -r _ || exit 125
		while IFS= read -r pkgtool_line; do export "$pkgtool_line"; done
		case $1 in -*) cd "${1#-}" || true ;; *) cd "$1" || exit 125 ;; esac
		exec /bin/sh "$2"' probe "$directory" "$bundle/.pkgtool/commands/$name.$kind" \
		<"$context" >"$context.output" 2>&1 || return
	[ "$kind" != health ] || [ "$(read_value "$context.healthy")" = "$run" ] || note_value "$context.healthy" "$run"
	return 0
)

# Prints how service $1's unit $2 runs: "ACCOUNT GROUPS", its directory, and then
# its environment. $3 is the generation, which may name a further env_file.
probe_context() {
	local context file
	context=$(unit_context "$2" "$(setting "$1" user)")
	printf '%s\n' "$context"
	file=$(read_value "$3/.pkgtool/env-files/$1")
	[ -z "$file" ] || print_env_file "$file" "${context%%[ "$newline"]*}"
}

# Prints the variables in file $1. If a user can redirect that path, it is read
# with the rights of account $2.
print_env_file() {
	if only_root_controls "$1"; then
		each_variable print_lines <"$1"
	else
		(run_as "$2" "" 0 cat "$1") </dev/null 2>/dev/null | each_variable print_lines
	fi
}

show_probe_output() {
	local output
	output=$(probe_directory)/$1.output
	[ ! -s "$output" ] || tail -n 5 "$output" >&2
}

# Runs the command from $3 on, and kills it after $1 seconds, or as soon as
# process $2 has gone if that is not 0.
supervise() {
	local seconds="$1" watched="$2" child guard status
	shift 2
	# A background command gets its input only if it is told to.
	{ "$@" <&7 7<&- 8>&- & } 7<&0
	child=$!
	{
		while [ "$seconds" -gt 0 ] && { [ "$watched" = 0 ] || [ -n "$(process_start "$watched")" ]; }; do
			sleep 1
			seconds=$((seconds - 1))
		done
		kill_tree "$child"
	} </dev/null >/dev/null 2>&1 8>&- &
	guard=$!
	wait "$child" 2>/dev/null
	status=$?
	kill "$guard" 2>/dev/null
	wait "$guard" 2>/dev/null
	return "$status"
}
