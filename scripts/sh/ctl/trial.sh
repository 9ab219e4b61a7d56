# The trial: progress, baselines and verdicts.

# Updates each service's progress on generation $1, from observe's lines and the
# answers of probe_health in $2.
record_progress() {
	local name unit state pid run crashes flags from age old new health now
	now=$(clock)
	while read -r name unit state pid run crashes flags from age; do
		[ ! -e "$state_dir/services/$name/dropped" ] || continue
		old=$(progress_of "$1" "$unit")
		case $state/$from in
		masked/* | running/"$1" | starting/"$1")
			[ ! -e "$state_dir/due/$unit" ] || rm -f "$state_dir/due/$unit"
			# launchd counts runs afresh each time a job is loaded, so this one may look like the last.
			[ "${old%% *}" != before ] || old="before - 0 0 0 0"
			;;
		stopped/*)
			[ ! -e "$state_dir/due/$unit" ] || [ "$(read_value "$state_dir/due/$unit")" != crashed ] ||
				rm -f "$state_dir/due/$unit"
			;;
		esac
		case $state/$from/${old%% *} in
		stopped/*/asked)
			new="none - 0 0 0 0"
			! start_was_refused "$unit" || new="refused $run 0 0 0 0"
			;;
		masked/*/asked) new="none - 0 0 0 0" ;;
		crashed/* | exited/* | running/-/* | running/"$1"/* | starting/"$1"/*)
			health=$(health_of "$1" "$name" "$state/$flags" "$age" "$run $unit" "$2")
			new=$(next_progress "$old" "$state $run $crashes $age $health" \
				"$now $(setting "$name" health_timeout)00 $(setting "$name" stable_for)00")
			;;
		running/*/asked) new="refused $run 0 0 0 0" ;;
		*) continue ;;
		esac
		[ "$new" != "$old" ] || continue
		# Nothing works during a shutdown.
		! among "${new%% *}" unhealthy crashed refused || manager_answers || continue
		note_value "$generations/$1/progress/$unit" "$new" || return
		# Crashes of the generation before must not count against this one.
		case $crashes/${old%% *}/${new%% *} in
		0/* | */before | */asked | */crashed) ;;
		*/before/* | */asked/*) forget_crashes "$unit" ;;
		esac
		[ "${new%% *}" = "${old%% *}" ] || report_progress "$1" "$unit" "${old%% *}" "${new%% *}"
	done
}

# Prints pass, fail or none for generation $1's service $2, whose STATE/FLAGS
# are $3 and whose age is $4. $5 is its "RUN UNIT", and $6 holds the probes' answers.
health_of() {
	case $3 in
	# The manager would wait for ever for this one to start.
	starting/*unbounded) echo fail ;;
	running/*)
		if [ ! -f "$versions/$1/.pkgtool/commands/$2.health" ]; then
			if [ "$4" -ge 200 ]; then echo pass; else echo none; fi
			return
		fi
		case $6 in
		*"pass $5;"*) echo pass ;;
		*"fail $5;"*) echo fail ;;
		*) echo none ;;
		esac
		;;
	*) echo none ;;
	esac
}

# Tells of unit $2's change from result $3 to result $4, on generation $1.
report_progress() {
	local baseline detail=''
	among "$4" unhealthy crashed refused && among "$(standing_of "$1")" trial checking || return 0
	[ "$4" != unhealthy ] || show_probe_output "$2"
	baseline=$(baseline_of "$1" "$2")
	if [ "$baseline" = none ]; then
		[ "$4" = unhealthy ] || detail=": it $(describe_result "$4")"
		record_failure "$(unit_name "$2") did not become healthy on its first start, with ${1%.*}$detail"
	elif [ -e "$state_dir/good/$1" ]; then
		log "$(unit_name "$2") $(describe_result "$4") on ${1%.*} too"
	elif ! is_regression "$4" "$baseline"; then
		log "$(unit_name "$2") $(describe_result "$4") on ${1%.*}, but was no better before"
	fi
}

describe_result() {
	case $1 in
	unhealthy) echo "did not become healthy" ;;
	crashed) echo "crashed" ;;
	refused) echo "did not start" ;;
	esac
}

# Marks each of observe's lines as from before the swap to generation $1, unless it runs that already.
mark_runs() {
	local unit state run crashes flags from _
	while read -r _ unit state _ run crashes flags from _; do
		case $from/$flags in
		[!-]*/*,forking*) note_value "$state_dir/starts/$unit" "$run $from" || return ;;
		esac
		case $state/$from/$(progress_of "$1" "$unit") in
		job/* | */"$1"/"up $run "* | */"$1"/"passed $run "*) ;;
		*/"$1"/*) note_value "$generations/$1/progress/$unit" "starting $run $crashes 0 0 0" || return ;;
		*) note_value "$generations/$1/progress/$unit" "before $run $crashes 0 0 0" || return ;;
		esac
	done
}

# Records how each of observe's lines runs now, as the baseline for the next
# generation. Only a good generation can lower one, since any other may be the cause.
note_baselines() {
	local current name unit state pid run crashes flags from age seen known working=no
	current=$(current_generation)
	while read -r name unit state pid run crashes flags from age; do
		[ "${flags#*,crashed}" = "$flags" ] || state=crashed
		[ "$from" != - ] || from=$current
		known=$(read_value "$state_dir/baselines/$unit")
		seen=$(progress_of "$current" "$unit")
		seen=$(baseline_from "${seen%% *}")
		if [ "$state" = crashed ] || is_crash_looping "$state" "$crashes" "$age"; then
			seen=crashing
		elif [ "$state" = running ] &&
			{ [ -z "$seen" ] || [ "$from" != "$current" ] || [ -e "$state_dir/good/$from" ]; }; then
			seen=$(probe_baseline "$name" "$unit" "$pid" "$run" "$from" "$age" "${known:-none}")
		fi
		[ "$seen/$from" != "healthy/$current" ] || working=yes
		[ -n "$seen" ] || continue
		if [ "$seen" != "$known" ] &&
			{ [ -e "$state_dir/good/$from" ] || is_improvement "$seen" "${known:-none}"; }; then
			write_value "$state_dir/baselines/$unit" "$seen" || return
		fi
	done
	[ "$working" = no ] || [ -e "$state_dir/good/$current" ] || mark "$generations/$current/worked"
}

# Succeeds if a service in state $1, after $2 crashes and at age $3, is between two more.
is_crash_looping() {
	among "$1" running starting || return
	{ [ "$2" -gt 0 ] && [ "$3" -lt 1000 ]; } || { [ "$2" -gt 1 ] && [ "$3" -lt 6000 ]; }
}

# Ends the active generation's trial or check, given observe's lines in $1.
accept_generation() {
	local current unit result _
	current=$(current_generation)
	print_lines "$1" | while read -r _ unit _; do
		result=$(progress_of "$current" "$unit")
		result=$(baseline_from "${result%% *}")
		[ -z "$result" ] || update_value "$state_dir/baselines/$unit" "$result" || exit
	done || return
	forget_dropped_baselines
	if [ ! -e "$state_dir/good/$current" ]; then
		mark "$state_dir/good/$current" || return
		[ -z "$1" ] || log "${current%.*} passed its trial"
		! is_installed "$current" || rm -f "$state_dir/failure"
	fi
	rm -rf "${generations:?}/$current/checking" "${generations:?}"/*/suspects
}

forget_dropped_baselines() {
	local name unit units=''
	for name in $(known_services); do
		units="$units $(setting "$name" unit)"
	done
	for unit in $(names_in "$state_dir/baselines"); do
		# shellcheck disable=SC2086 # a list of names
		among "$unit" $units || among "${unit%%@*}@.service" $units || rm -f "$state_dir/baselines/$unit"
	done
}

# Fails the active generation, because the units from $3 on have regressed. $1
# holds observe's lines, and $2 is "unhealthy" if they all stayed up.
reject_generation() {
	local services="$1" kind="$2" current obstacle unit result detail cause=''
	shift 2
	current=$(current_generation)
	obstacle=$(rollback_obstacle)
	for unit; do
		result=$(progress_of "$current" "$unit")
		cause="${cause:+$cause, and }$(unit_name "$unit") $(describe_result "${result%% *}")"
		if [ "${result%% *}" = crashed ]; then
			detail=$(describe_exit "$unit")
			cause="$cause${detail:+ ($detail)}"
		fi
		[ -z "$obstacle" ] || write_value "$state_dir/baselines/$unit" "$(baseline_from "${result%% *}")" || return
	done
	if [ -z "$obstacle" ] && [ "$kind" = unhealthy ] && [ ! -e "$generations/$current/retried" ]; then
		print_lines "$services" | mark_suspects "$current" || return
	fi
	[ -n "$obstacle" ] || print_lines "$services" | owe_starts "$current" || return
	write_value "$state_dir/failed/$current" "$cause" || return
	[ -z "$obstacle" ] || record_failure "${current%.*} failed: $cause; it stays active, because $obstacle"
}

# Marks those of observe's lines that were healthy, and are failing their probe
# on generation $1. An outage takes them all, though one's timeout ends first.
mark_suspects() {
	local target name unit other _
	target=$(rollback_target)
	while read -r name unit _; do
		[ "$(progress_of "$1" "$unit" | cut -d ' ' -f 5)" != 0 ] || continue
		[ "$(baseline_of "$1" "$unit")" = healthy ] || continue
		# After the rollback, a renamed service is asked under its old name.
		has_service "$target" "$name" || unit="$unit $(healthy_units_lacking "$target" "$1")"
		for other in $unit; do
			mark "$generations/$1/suspects/$other" || return
		done
	done
}

# Those of observe's lines that generation $1 has brought down must not be taken
# for stopped ones after the rollback.
owe_starts() {
	local name unit state result _
	while read -r name unit state _; do
		result=$(progress_of "$1" "$unit")
		case $state/${result%% *}/$(setting "$name" restart) in
		*/never) ;;
		crashed/crashed/*) write_value "$state_dir/due/$unit" crashed || return ;;
		exited/crashed/* | stopped/refused/*) mark "$state_dir/due/$unit" || return ;;
		esac
	done
}
