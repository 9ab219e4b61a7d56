# Bringing the services into line with the active generation.

# Sets the variables that describe service $1, and unit_state, unit_pid and
# unit_instance. The state is running, crashed, stopped or masked.
load_service() {
	read_settings "$1"
	unit_state=stopped unit_pid=0 unit_instance=
	if [ -n "$unit" ] && manager_running; then
		inspect_unit
	fi
}

read_settings() {
	record=$state/services/$1
	service=$1 unit=
	if [ -f "$record/settings" ]; then
		# shellcheck disable=SC2034 # only launchd needs to be told of stop_timeout
		read -r service unit user start restart rollback health_timeout busy_timeout stop_timeout _ <"$record/settings"
	fi
}

# Prints the generation that the loaded service runs from. An instance that no
# swap has seen must have started since the last one.
running_generation() {
	local noted
	noted=$(read_value "$record/running")
	if [ "${noted%% *}" = "$unit_instance" ]; then
		printf '%s\n' "${noted#* }"
	else
		current_generation
	fi
}

runs_old_generation() {
	[ "$unit_state" = running ] && [ "$(running_generation)" != "$(current_generation)" ]
}

# Notes that the instances now running, if not yet noted, came from generation $1.
note_running() {
	local name noted
	for name in $(names_in "$state/services"); do
		load_service "$name"
		noted=$(read_value "$record/running")
		if [ "$unit_state" = running ] && [ "${noted%% *}" != "$unit_instance" ]; then
			write_value "$record/running" "$unit_instance ${1:-unversioned}" || return
			[ -e "$record/checked" ] || : >"$record/proven"
		fi
	done
}

# Sets "dropped" to the services that no package has any more, and "stale" to
# those that need a restart, or a check that could end in one. $1 names a
# package that is being removed, if one is.
survey_services() {
	local name declared
	declared=$(all_described service)
	# A service may be moving to a package that is not configured yet.
	for name in $(unpacked_packages); do
		[ "$name" = "$1" ] || declared="$declared $(described service "$prefix/.packages/$name/description")"
	done
	dropped='' stale=''
	for name in $(names_in "$state/services"); do
		load_service "$name"
		# shellcheck disable=SC2086 # a list of names
		if [ -z "$unit" ]; then
			continue
		elif ! among "$name" $declared; then
			dropped="$dropped $name"
		elif [ "$unit_state" != running ] || [ "$restart" = never ]; then
			continue
		elif { runs_old_generation || unchecked_here; } && policy_allows restart; then
			stale="$stale $name"
		fi
	done
}

unchecked_here() {
	[ -e "$record/proven" ] && [ "$(read_value "$record/checked")" != "$(current_generation)" ]
}

# Enables, stops, starts and restarts whatever needs it, or hands that over to
# a waiter. $1 is "waited" if this is the waiter, and its wait is over.
settle() {
	local result=0
	survey_services ""
	disable_dropped
	if all_packages_ready; then
		reload_units
		introduce_services
	else
		stale=
	fi
	if [ "${1:-}" != waited ] && must_wait; then
		start_owed_services
		hand_over
		sweep
		return 0
	fi
	stop_dropped
	if all_packages_ready; then
		restart_and_check || result=1
	fi
	rm -f "$state/pending" "$state/callers"
	sweep
	finish_or_linger "${1:-}"
	return "$result"
}

# Gives each new service its first install. Enabling works offline too, so that
# an image boots with the service.
introduce_services() {
	local name
	for name in $(all_described service); do
		[ ! -e "$state/services/$name/introduced" ] || continue
		load_service "$name"
		if [ "$start" = yes ] && [ "$unit_state" != masked ]; then
			enable_unit || warn "could not enable $unit"
			if manager_running && [ "$unit_state" != running ] && policy_allows start; then
				: >"$record/owed"
			fi
		fi
		: >"$record/introduced"
	done
}

start_owed_services() {
	local name
	for name in $(all_described service); do
		load_service "$name"
		if [ -e "$record/owed" ] && [ "$unit_state" = stopped ]; then
			restart_unit
		fi
	done
}

# Starts from the active generation each service that ran from another, has
# crashed, or is owed a start. A stopped one was stopped on purpose.
restart_services() {
	local name
	for name in $(all_described service); do
		load_service "$name"
		if runs_old_generation; then
			[ "$restart" != never ] || continue
		elif [ "$unit_state" = running ] || [ "$unit_state" = masked ]; then
			continue
		elif [ ! -e "$record/owed" ] && ! worth_reviving; then
			continue
		fi
		if ! manager_running || ! policy_allows restart; then
			warn "not restarting $unit, which this system does not allow now"
			rm -f "$record/owed"
			continue
		fi
		: >"$record/owed"
		restart_unit || warn "$unit did not start"
	done
}

# Each generation gets one chance to mend a crashed service.
worth_reviving() {
	[ "$unit_state" = crashed ] && [ "$restart" != never ] &&
		[ "$(read_value "$record/checked")" != "$(current_generation)" ]
}

# Fails if a service that used to work does not on the active generation.
restart_and_check() {
	local current result=0
	current=$(current_generation)
	restart_services
	check_services "$current"
	if [ -n "$broken" ]; then
		recover_from "$current" "$broken did not become healthy"
		result=1
	fi
	close_checks
	return "$result"
}

recover_from() {
	local target obstacle
	target=$(last_good_generation)
	obstacle=$(rollback_obstacle "$target")
	if [ "$(read_value "$state/staged")" != "$1" ]; then
		obstacle="this is already an earlier version"
	elif rollback_forbidden; then
		obstacle="the package turns rollback off"
	fi
	if [ -n "$obstacle" ] || ! swap_to "$target"; then
		reject_generation "$1" "$2" "it stays active, because ${obstacle:-the link could not be replaced}"
		return
	fi
	reject_generation "$1" "$2" "rolled back to ${target%.*}"
	restart_services
	check_services "$target"
	[ -z "$broken" ] || warn "$broken is not healthy on ${target%.*} either"
}

# The services share one generation, so one that cannot go back holds them all.
rollback_forbidden() {
	local name
	for name in $(all_described service); do
		read_settings "$name"
		[ "$rollback" = yes ] || return 0
	done
	return 1
}
