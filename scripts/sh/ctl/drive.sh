# Driving: observe, decide, act, and again.

# Brings the services into line with the active generation, as far as the first
# verdict. $1 names the package that has just been configured, if one has. It
# fails if the installed version does.
settle() {
	local current staged failed_before=no status=0
	current=$(current_generation)
	staged=$(read_value "$state_dir/staged")
	[ ! -e "$state_dir/failed/${staged:-none}" ] || failed_before=yes
	if [ -n "${1:-}" ] && [ "$current" = "$staged" ] && package_ready "$1" && [ ! -f "$state_dir/restored" ]; then
		# A raw script may have edited the units.
		remember_package "$1" "$current" || return
	fi
	finish_migration_copy
	if all_packages_ready && ! hooks_outstanding; then
		align || return
	else
		reconcile_services || return
	fi
	note_process driver
	drive script || status=1
	rm -f "$state_dir/driver"
	[ "$failed_before" = yes ] || [ ! -e "$state_dir/failed/${staged:-none}" ] || status=1
	return "$status"
}

# $1 is "script" or "watcher". Call it with the lock held.
drive() {
	local services health='' action last='' cleared='' hold='' held_since=0 pauses='' began=0
	while true; do
		services=$(observe)
		[ "$1" = watcher ] || [ -n "$last" ] || print_lines "$services" | note_callers
		action=$(next_action "$1" "$services" "$health") || return
		health=''
		if [ "$action" != "$last" ]; then
			last=$action pauses='0.05 0.1 0.2 0.4 0.8' began=$(clock) hold=''
			case $1/$action in
			watcher/await) end_hold "$services" ;;
			watcher/watch*) end_hold "$services" && sweep ;;
			esac
		fi
		case $1/$action in
		*/rest | script/watch* | script/offline)
			come_to_rest "$1" "$action" "$services"
			return
			;;
		*/align | */accept | */reject* | */roll-back | */try-again*)
			# shellcheck disable=SC2086 # an action and its arguments
			act "$services" $action || return
			continue
			;;
		*/interrupt*)
			if [ "$1/$action" = "watcher/$(read_value "$state_dir/gave-up")" ]; then
				return 0
			elif [ "$cleared" = "$action" ]; then
				cleared='' last=interrupted
				[ "$1" = watcher ] || [ -z "$(current_generation)" ] || ensure_watcher
				select_units "$services" "${action#interrupt}" | interrupt || return
				continue
			fi
			;;
		script/await)
			# A start that hangs, as behind another unit, must not hang the package manager.
			[ $(($(clock) - began)) -lt "$(script_patience)" ] || { come_to_rest script watch "$services"; return; }
			;;
		esac
		cleared=''
		release_lock
		case $action in
		interrupt*)
			if wait_for_turn "$1" "$(select_units "$services" "$(with_dependents "${action#interrupt}" "$services")")"; then
				cleared=$action
			elif [ "$1" = script ] || [ "$hold" = expired ]; then
				relock "$1" && hand_over "$1" "$action"
				return
			fi
			;;
		await) sleep "${pauses%% *}" ;;
		watch) delete_swept && sleep 1 ;;
		watch-slowly) delete_swept && sleep 5 ;;
		offline) sleep 1 && manager_answers && online=yes ;;
		*) sleep 1 ;;
		esac
		pauses=${pauses#* }
		[ -n "$cleared" ] || health=$(probe_health "$services")
		relock "$1" || return 0
	done
}

# Records what observe's lines $2 and the probes' answers $3 show, and prints
# what driver $1 is to do about it.
next_action() {
	local current frozen=no
	current=$(current_generation)
	if ! manager_running; then
		case $1/$(standing_of "$current") in
		script/leaving) echo roll-back ;;
		*) echo offline ;;
		esac
		return
	elif [ "$1" = watcher ] && mid_installation && package_manager_running; then
		echo pause
		return
	elif [ "$1" = watcher ] && needs_aligning "$current"; then
		echo align
		return
	fi
	if [ -e "$state_dir/swapping" ] || [ -e "$state_dir/removed/$package" ] ||
		{ [ "$1" = script ] && ! all_packages_ready; }; then
		frozen=frozen
	fi
	[ -z "$current" ] || print_lines "$2" | record_progress "$current" "$3" || return
	print_lines "$2" | situation "$current" | decide "$(standing_of "$current")" "$frozen"
}

# Takes the action $2, given observe's lines in $1.
act() {
	local services="$1" action="$2"
	shift 2
	case $action in
	align) align ;;
	accept) accept_generation "$services" ;;
	reject) reject_generation "$services" "$@" ;;
	roll-back) roll_back ;;
	try-again) try_again "$1" ;;
	esac
}

# Takes the lock again. It fails if driver $1 is a watcher that has been replaced.
relock() {
	if [ "$1" = script ]; then
		lock_state
		return
	fi
	while is_watcher; do
		lock_state
		# Taking the lock may have brought back part of what a removal has just deleted.
		[ -f "$state_dir/ctl" ] || remove_prefix
		is_watcher || break
		process_alive "$state_dir/driver" || return 0
		release_lock
		sleep 0.5
	done
	return 1
}

# Prints how long a script waits for a verdict: for the slowest stop, start and health check.
script_patience() {
	local name seconds longest=0
	for name in $(known_services); do
		seconds=$(($(setting "$name" stop_timeout) + 120 + 3 * $(setting "$name" health_timeout)))
		[ "$seconds" -le "$longest" ] || longest=$seconds
	done
	printf '%s\n' $((longest * 100))
}

# Ends the driving of $1, whose last action was $2, given observe's lines in $3.
come_to_rest() {
	local current
	current=$(current_generation)
	[ "$2" != offline ] || print_lines "$3" | leave_unmanaged
	end_hold "$3"
	if [ "$1" = script ] && [ "$2" != offline ] && { [ "$2" != rest ] || needs_aligning "$current"; }; then
		ensure_watcher
		return 0
	fi
	sweep || return
	if is_settled "$current" "$3"; then
		rm -f "$state_dir/unsettled"
	fi
	[ "$1" = watcher ] || tidy_or_hand_over "$2"
}

# Succeeds if a start of a service would give ctl nothing to do, given the
# active generation $1 and observe's lines in $2.
is_settled() {
	local name
	for name in $(list_generations); do
		[ ! -s "$generations/$name/lent" ] || return
	done
	among "$(standing_of "$1")" good failed none && ! mid_installation &&
		[ -z "$(print_lines "$2" | old_units "$1")" ]
}

# Prints the units, among observe's lines, that run a generation other than $1.
old_units() {
	local unit state from _
	while read -r _ unit state _ _ _ _ from _; do
		[ "$state" = job ] || [ "$from" = - ] || [ "$from" = "$1" ] || printf '%s\n' "$unit"
	done
}

# Says what is not being done for observe's lines, where no service manager runs.
leave_unmanaged() {
	local name unit _
	while read -r name unit _; do
		if [ -e "$state_dir/services/$name/dropped" ]; then
			rm -rf "${state_dir:?}/services/${name:?}"
		else
			warn "$(manager_name) is not running, so $unit is not started, restarted or checked now"
		fi
	done
	[ -n "$(known_services)" ] || [ "$(standing_of "$(current_generation)")" != trial ] || accept_generation ""
}
