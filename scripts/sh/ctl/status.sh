# ctl status.

# Prints what there is to say, a "KIND TEXT" line at a time. A line "fault" means that not all is well.
report_status() {
	local current standing target failure
	current=$(current_generation)
	standing=$(standing_of "$current")
	printf '%s\n' "installed $id" "active ${current%.*}"
	case $standing in
	trial) echo "state trial" ;;
	good | checking) echo "state good" ;;
	failed | leaving) printf '%s\n' "state failed" fault ;;
	esac
	target=$(rollback_target "${current%.*}")
	[ "$standing" != trial ] || target=$(rollback_target)
	[ -z "$target" ] || printf '%s\n' "target ${target%.*}"
	if [ "${current%.*}" != "$id" ] || [ -f "$state_dir/failed/$(read_value "$state_dir/staged")" ]; then
		echo fault
	fi
	if ! all_packages_ready; then
		printf '%s\n' "pending the packages are not all configured at $id" fault
	elif [ -e "$state_dir/swapping" ]; then
		printf '%s\n' "pending the activation of $id; if the package manager has finished, run $prefix/ctl activate" fault
	fi
	observe | report_services "$current" "$standing"
	failure=$(read_value "$state_dir/failure")
	[ -z "$failure" ] || printf '%s\n' "failure $failure"
	[ ! -d "$versions/added" ] || printf '%s\n' "aside $versions/added"
}

# Reports observe's lines, for the active generation $1 with standing $2.
report_services() {
	local name unit state run crashes from age progress result place _
	while read -r name unit state _ run crashes _ from age; do
		progress=$(progress_of "$1" "$unit")
		place=$(place_of "$1" "$name" "$unit" "$run" "$from" "$progress")
		result=${progress%% *}
		case $result in
		none | before) result=- ;;
		asked) result=starting ;;
		esac
		case $from in
		- | mixed | unversioned) ;;
		*) from=${from%.*} ;;
		esac
		if among "$state" running starting && [ "$crashes" -gt 0 ] &&
			{ [ "$age" -lt 6000 ] || [ "$age" -lt "$(setting "$name" stable_for)00" ]; }; then
			state=crashing
		elif [ "$state/$result" = exited/crashed ] && [ "$2" != good ]; then
			state=crashed
		elif [ "$state" = exited ]; then
			state=stopped
		elif [ "$state/$from" = changing/- ]; then
			state=starting
		elif [ "$state" = changing ]; then
			state=stopping
		fi
		printf '%s\n' "service $(unit_name "$unit") $unit $state $from $result"
		! among "$state" starting stopping crashing crashed unknown || echo fault
		report_pending "$name" "$unit" "$state/$place/$2" "$run" "$progress"
	done
}

# Reports what service $1's unit $2 is waiting for. $3 is its STATE/PLACE/STANDING,
# $4 its run and $5 its progress.
report_pending() {
	local name="$1" label run="$4"
	label=$(unit_name "$2")
	# shellcheck disable=SC2086 # a list of words
	set -- "$3" $5
	[ "$3" = "$run" ] || [ "$2" = refused ] || set -- "$1" none
	case $1/$2 in
	*/dropped/*) printf '%s\n' "pending a stop of $label: $(pending_reason auto)" fault ;;
	masked/* | job/*) ;;
	*/due/*) printf '%s\n' "pending a start of $label: $(pending_reason auto)" fault ;;
	running/old/* | crashing/old/*)
		printf '%s\n' "pending a restart of $label: $(pending_reason "$(setting "$name" restart)")" fault
		;;
	stopped/*/refused) printf '%s\n' "warning $label did not start" fault ;;
	running/*/trial/unhealthy) printf '%s\n' "warning $label is not healthy" fault ;;
	running/*/unhealthy) printf '%s\n' "warning $label was not healthy when it was last checked" ;;
	running/*/trial/up) printf '%s\n' "left $((($5 + $(setting "$name" stable_for)00 - $(clock)) / 100 + 1))" ;;
	*/passed | */up) ;;
	running/*/trial/* | running/*/checking/*) printf '%s\n' "pending the health check of $label" fault ;;
	esac
}

# Prints why a service whose "restart" is $1 has not been dealt with.
pending_reason() {
	if [ "$1" = never ]; then
		echo "the package leaves that to you"
	elif [ -f "$state_dir/pending" ]; then
		read_value "$state_dir/pending"
	elif process_alive "$state_dir/waiter" || process_alive "$state_dir/driver"; then
		echo "it is under way"
	else
		printf '%s\n' "run $prefix/ctl activate"
	fi
}

# Prints report_status's lines for people.
print_status_text() {
	local kind text active='' standing='' target='' left='' lines='' status=0
	while read -r kind text; do
		case $kind in
		installed) status_line installed "$text" ;;
		active) active=${text:-none} ;;
		state) standing=$text ;;
		target) target=$text ;;
		left) [ "$text" -lt "${left:-0}" ] || left=$text ;;
		fault) status=1 ;;
		service) lines="$lines$(status_line service "$(describe_service "$text")")$newline" ;;
		aside) lines="$lines$(status_line added "files that this version has no room for are in $text")$newline" ;;
		*) lines="$lines$(status_line "$kind" "$text")$newline" ;;
		esac
	done
	[ "$standing" != failed ] || active="$active (failed)"
	status_line active "$active"
	if [ "$standing" = trial ]; then
		text="until its services have stayed up and healthy"
		status_line trial "${left:+$left s to go, }$text${target:+; a failure returns to $target}"
	fi
	printf '%s' "$lines"
	return "$status"
}

status_line() {
	printf '%-10s %s\n' "$1:" "$2"
}

# $1 is "NAME UNIT STATE VERSION RESULT".
describe_service() {
	# shellcheck disable=SC2086 # a list of words
	set -- $1
	case $3/$4 in
	running/-) printf '%s\n' "$1 is running" ;;
	running/mixed) printf '%s\n' "$1 is running, and started during a change of version" ;;
	running/*) printf '%s\n' "$1 is running $4" ;;
	crashing/*) printf '%s\n' "$1 is crashing: it is up, but crashed a moment ago" ;;
	job/-) printf '%s\n' "$1 is a job, and is not running" ;;
	job/*) printf '%s\n' "$1 is a job, and is running $4" ;;
	unknown/*) printf '%s\n' "$1 is unknown, because $(manager_name) is not running" ;;
	*) printf '%s\n' "$1 is $3" ;;
	esac
}

# Prints report_status's lines as one JSON object.
print_status_json() {
	local kind text installed='' active='' standing='' target='' left=''
	local failure='' aside='' pending='' warnings='' services='' ok=true
	while read -r kind text; do
		case $kind in
		installed) installed=$text ;;
		active) active=$text ;;
		state) standing=$text ;;
		target) target=$text ;;
		left) [ "$text" -lt "${left:-0}" ] || left=$text ;;
		failure) failure=$text ;;
		aside) aside=$text ;;
		fault) ok=false ;;
		pending) pending="${pending:+$pending, }$(json_string "$text")" ;;
		warning) warnings="${warnings:+$warnings, }$(json_string "$text")" ;;
		service) services="${services:+$services, }$(json_service "$text")" ;;
		esac
	done
	printf '{"ok": %s, "installed": %s, "active": %s, "state": %s, "trial_seconds_left": %s, "rollback_target": %s, ' \
		"$ok" "$(json_string "$installed")" "$(json_string "$active")" "$(json_string "$standing")" \
		"${left:-null}" "$(json_string "$target")"
	printf '"pending": [%s], "warnings": [%s], "failure": %s, "set_aside": %s, "services": [%s]}\n' \
		"$pending" "$warnings" "$(json_string "$failure")" "$(json_string "$aside")" "$services"
	[ "$ok" = true ]
}

json_service() {
	# shellcheck disable=SC2086 # a list of words
	set -- $1
	! among "$4" mixed unversioned || set -- "$1" "$2" "$3" - "$5"
	printf '{"name": %s, "unit": %s, "state": "%s", "version": %s, "trial": %s}' \
		"$(json_string "$1")" "$(json_string "$2")" "$3" "$(json_string "${4#-}")" "$(json_string "${5#-}")"
}

# Prints $1 as a string, or null if it is empty.
json_string() {
	case $1 in
	"") printf null ;;
	*[\\\"[:cntrl:]]*) printf '"%s"' "$(printf '%s' "$1" | tr '\1-\37' ' ' | sed 's/[\\"]/\\&/g')" ;;
	*) printf '"%s"' "$1" ;;
	esac
}
