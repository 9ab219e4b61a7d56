# The services: which there are, and starting and stopping them.

# Prints the services that the active generation has, or that are still to be stopped.
known_services() {
	local file
	for file in "$state_dir"/services/*/settings; do
		file=${file%/settings}
		[ ! -f "$file/settings" ] || printf '%s\n' "${file##*/}"
	done
}

# Prints the setting $2 of service $1.
setting() {
	local unit user start restart rollback health_timeout busy_timeout stop_timeout stable_for kind _
	read -r _ unit user start restart rollback health_timeout busy_timeout stop_timeout stable_for kind _ \
		<"$state_dir/services/$1/settings" || return
	case $2 in
	unit) printf '%s\n' "$unit" ;;
	user) printf '%s\n' "$user" ;;
	start) printf '%s\n' "$start" ;;
	restart) printf '%s\n' "$restart" ;;
	rollback) printf '%s\n' "$rollback" ;;
	health_timeout) printf '%s\n' "$health_timeout" ;;
	busy_timeout) printf '%s\n' "$busy_timeout" ;;
	stop_timeout) printf '%s\n' "$stop_timeout" ;;
	stable_for) printf '%s\n' "${stable_for:-60}" ;;
	kind) printf '%s\n' "$kind" ;;
	esac
}

# Prints the settings of each service that generation $1 is to run.
wanted_services() {
	local directory
	for directory in "$generations/${1:-none}/packages"/*; do
		wanted_services_of "$directory"
	done
}

# The same for our copy $1 of one package. If that has been removed, a service
# of it may still have moved to another.
wanted_services_of() {
	local line
	if package_wanted "${1##*/}"; then
		described service "$1/description"
		return
	fi
	described service "$1/description" | while IFS= read -r line; do
		[ -z "$(installed_settings "${line%% *}")" ] || printf '%s\n' "$line"
	done
}

# Prints the installed version's settings for service $1, if it has the service.
installed_settings() {
	local name settings
	live_described service | while read -r name settings; do
		[ "$name" != "$1" ] || printf '%s\n' "$name $settings"
	done
}

# Prints the settings $1 with the "restart" of the installed version. After a
# rollback, its process is the one that would be interrupted.
with_installed_restart() {
	local name unit user start restart rest installed
	installed=$(installed_settings "${1%% *}" | cut -d ' ' -f 5)
	print_lines "$1" | while read -r name unit user start restart rest; do
		printf '%s\n' "$name $unit $user $start ${installed:-$restart} $rest"
	done
}

# Makes the known services those of the active generation.
reconcile_services() {
	local current wanted name line
	current=$(current_generation)
	# A generation that we have no copy for was activated by an older ctl, which is still in charge.
	[ -z "$current" ] || [ -d "$generations/$current/packages" ] || return 0
	wanted=$(wanted_services "$current")
	for name in $(known_services); do
		case $newline$wanted in
		*"$newline$name "*) ;;
		*) drop_service "$name" || return ;;
		esac
	done
	# Until the hooks have passed, the generation may yet be put back.
	! hooks_outstanding || return 0
	print_lines "$wanted" | while IFS= read -r line; do
		is_installed "$current" || line=$(with_installed_restart "$line")
		adopt_service_settings "${line%% *}" "$line" </dev/null || exit
		[ -e "$state_dir/services/${line%% *}/introduced" ] ||
			introduce_service "${line%% *}" "$current" </dev/null || exit
	done
}

# Records the settings $2 of service $1. If it is new to us and runs already, an
# ordinary package started it.
adopt_service_settings() {
	local record="$state_dir/services/$1"
	[ ! -e "$record/dropped" ] || rm -f "$record/dropped"
	if [ -f "$record/settings" ]; then
		update_value "$record/settings" "$2"
		return
	fi
	note_value "$record/since" "$this_boot $(clock)" && write_value "$record/settings" "$2" || return
	select_from unversioned "$(observe "$1")" | note_baselines
}

# Disables service $1, and notes how it was left in case a rollback brings it back.
drop_service() {
	local record="$state_dir/services/$1" unit state _
	[ ! -e "$record/dropped" ] || return 0
	unit=$(setting "$1" unit)
	if [ -e "$record/introduced" ]; then
		write_value "$state_dir/left/$1" "$(
			enabled_instances "$unit" | sed 's/^/enable /'
			observe "$1" | while read -r _ unit state _; do
				if among "$state" running starting crashed || [ -e "$state_dir/due/$unit" ]; then
					printf '%s\n' "start $unit"
				fi
			done
		)" || return
	fi
	# Installing it again is then a first install, which enables and starts it.
	rm -f "$record/introduced"
	disable_unit "$unit"
	mark "$record/dropped"
}

# Gives service $1 its first install, on generation $2. Enabling works offline
# too, so that an image boots with the service.
introduce_service() {
	local verb unit
	if [ -f "$state_dir/left/$1" ] && ! is_installed "$2"; then
		while read -r verb unit; do
			case $verb in
			enable) enable_unit "$unit" </dev/null || warn "could not enable $unit" ;;
			start) owe_start "$unit" </dev/null || return ;;
			esac
		done <"$state_dir/left/$1"
	else
		inherit_baseline "$(setting "$1" unit)" "$2" || return
		for unit in $(preset_unit "$(setting "$1" unit)" "$(setting "$1" start)"); do
			owe_start "$unit" || return
		done
	fi
	# A generation that was good for want of services has now to earn it.
	if [ ! -d "$generations/$2/progress" ] && [ -z "$(rollback_target)" ]; then
		rm -f "$state_dir/good/$2"
	fi
	mark "$generations/$2/checking" && mark "$state_dir/unsettled" || return
	mark "$state_dir/services/$1/introduced"
}

# One that runs already is restarted like any other, unless it is stopped first.
owe_start() {
	manager_running && policy_allows "$1" start || return 0
	case $(inspect_units "$1") in
	"$1 running "[1-9]*) ;;
	*) mark "$state_dir/due/$1" ;;
	esac
}

# A new unit $1 may be an old one under another name. If generation $2 lacks a
# healthy service that a rollback would bring back, the new one has to be as good.
inherit_baseline() {
	[ "$(read_value "$state_dir/baselines/$1")" != outage ] || return 0
	[ -z "$(healthy_units_lacking "$(rollback_target)" "$2")" ] || update_value "$state_dir/baselines/$1" healthy
}

# Prints the units that were healthy, of generation $1's services that generation $2 lacks.
healthy_units_lacking() {
	local name unit file _
	wanted_services "$1" | while read -r name unit _; do
		! has_service "$2" "$name" || continue
		for file in "$state_dir/baselines/$unit" "$state_dir/baselines/${unit%@.service}"@*; do
			[ "$(read_value "$file")" != healthy ] || printf '%s\n' "${file##*/}"
		done
	done
}

# Succeeds if generation $1 is to run service $2.
has_service() {
	case $newline$(wanted_services "$1") in
	*"$newline$2 "*) true ;;
	*) false ;;
	esac
}

# Stops those of observe's lines that are dropped, and then starts the others
# from the active generation. With $1, it uses that verb in place of "restart".
interrupt() {
	local current services name unit state run crashes units='' _
	current=$(current_generation)
	services=$(cat)
	print_lines "$services" | stop_dropped
	units=$(print_lines "$services" | while read -r name unit _; do
		[ ! -f "$state_dir/services/$name/settings" ] || [ -e "$state_dir/services/$name/dropped" ] ||
			printf '%s ' "$unit"
	done)
	[ -n "$units" ] || return 0
	log "starting ${units}from ${current%.*}"
	# Starting clears a crash first, which must not then look like a stop.
	select_units "$services" "$units" | while read -r _ unit state _; do
		[ "$state" != crashed ] || write_value "$state_dir/due/$unit" "" || exit
	done || return
	outlast_swap
	# shellcheck disable=SC2086 # a list of names
	start_units "${1:-restart}" $units
	select_units "$services" "$units" | while read -r _ unit state _ run _; do
		# The manager may count this start as its own restart after the earlier crash.
		if [ "$state" = crashed ]; then crashes=1; else crashes=0; fi
		[ "$state" = job ] ||
			note_value "$generations/$current/progress/$unit" "asked $(run_before_start "$run") $crashes 0 0 0" || exit
		[ ! -e "$state_dir/due/$unit" ] || rm -f "$state_dir/due/$unit"
	done
}

stop_dropped() {
	local name unit state names='' _
	while read -r name unit state _; do
		[ -e "$state_dir/services/$name/dropped" ] || continue
		names="$names $name"
		rm -f "$state_dir/due/$unit"
		if policy_allows "$unit" stop; then
			[ "$state" = stopped ] || log "stopping $unit, which has been removed"
			stop_unit "$unit" "$state" </dev/null || log "could not stop $unit"
		fi
	done
	for name in $names; do
		rm -rf "${state_dir:?}/services/${name:?}"
	done
	[ -z "$names" ] || reload_units
}
