# Health checks, and the probes that a recipe supplies.

# Checks the services that have started from generation $1, and marks it good
# if they all pass. Sets "due" to each one's NAME=INSTANCE, and "broken" to one
# that fails but used to work.
check_services() {
	local name verdict=unknown
	due='' broken='' watched=no
	for name in $(all_described service); do
		load_service "$name"
		if needs_check "$1"; then
			due="$due $name=$unit_instance"
		fi
	done
	for name in $due; do
		read_settings "${name%%=*}"
		if await_health "$1" "${name#*=}" "$health_timeout"; then
			: >"$record/proven"
			[ "$verdict" = bad ] || verdict=good
		elif [ -e "$record/proven" ]; then
			broken=$service
			return
		else
			record_failure "$service did not become healthy on its first start, with ${1%.*}"
			verdict=bad
		fi
	done
	if [ "$verdict" = good ] || [ -z "$(all_described service)" ]; then
		mark_good "$1"
	fi
}

needs_check() {
	if [ "$unit_state" = masked ] || runs_old_generation || ! manager_running; then
		return 1
	fi
	[ -e "$record/owed" ] || { [ "$unit_state" = running ] && [ "$(read_value "$record/checked")" != "$1" ]; }
}

# Written last, so that a check which is cut short is made again.
close_checks() {
	local name current
	current=$(current_generation)
	for name in $due; do
		write_value "$state/services/${name%%=*}/checked" "$current"
	done
	for name in $(all_described service); do
		rm -f "$state/services/$name/owed"
	done
}

mark_good() {
	[ ! -e "$state/failed/$1" ] || return 0
	write_value "$state/good/$1" "" || return
	if [ "$(read_value "$state/staged")" = "$1" ]; then
		rm -f "$state/failure"
	fi
}

# A generation that was started by a boot or by hand has had no check. It gets
# one before it is replaced, so that a rollback can return to it.
vouch_for_current() {
	local current name passed=no
	current=$(current_generation)
	if [ -z "$current" ] || [ -e "$state/good/$current" ] || [ -e "$state/failed/$current" ]; then
		return
	fi
	watched=no
	for name in $(names_in "$state/services"); do
		load_service "$name"
		if [ "$unit_state" = crashed ]; then
			return
		elif [ "$unit_state" = running ] && ! runs_old_generation; then
			await_health "$current" "$unit_instance" 0 2>/dev/null || return
			: >"$record/proven"
			passed=yes
		fi
	done
	[ "$passed" = no ] || mark_good "$current"
}

# Waits up to $3 seconds for the loaded service to pass generation $1's health
# probe. Without a probe, its instance $2 must stay up for two seconds.
await_health() {
	local probe="$versions/$1/.pkgtool/commands/$service.health" deadline
	if [ ! -f "$probe" ]; then
		[ "$watched" = yes ] || sleep 2
		watched=yes
		inspect_unit
		[ "$unit_state" = running ] && [ "$unit_instance" = "$2" ]
		return
	fi
	deadline=$(($(date +%s) + $3))
	until run_probe "$probe" "$health_timeout" && inspect_unit && [ "$unit_state" = running ]; do
		if [ "$(date +%s)" -ge "$deadline" ]; then
			warn "the health command of $service did not pass in time"
			tail -n 5 "$state/probe-output" >&2
			return 1
		fi
		sleep 1
	done
}

# Asks the version that is running. An ordinary package has no probe to ask, so
# then the new one's is tried.
service_busy() {
	local probe=".pkgtool/commands/$service.busy" generation
	[ "$unit_state" = running ] || return
	generation=$(running_generation)
	[ -d "$versions/$generation" ] || generation=$(current_generation)
	[ -f "$versions/$generation/$probe" ] && run_probe "$versions/$generation/$probe" 30
}

# Runs the script $1 as the loaded service's user, for at most $2 seconds. That
# user may not be able to read the service's env_file, so it is passed as input.
run_probe() (
	input=$(read_value "${1%/commands/*}/env-files/$service")
	only_root_controls "$input" || input=/dev/null
	umask 077
	exec <"$input" >"$state/probe-output" 2>&1 8>&-
	umask 022
	run_as "$user" "$2" /bin/sh "$1"
)
