# ctl status.

status_line() {
	printf '%-10s %s\n' "$1:" "$2"
}

show_status() {
	local current name failure agree=0
	current=$(current_generation)
	status_line installed "$id"
	if [ -z "$current" ]; then
		status_line active none
		agree=1
	elif [ -e "$state/failed/$current" ]; then
		status_line active "${current%.*} (failed)"
		agree=1
	else
		status_line active "${current%.*}"
		[ "${current%.*}" = "$id" ] && [ ! -f "$state/failed/$(read_value "$state/staged")" ] || agree=1
	fi
	if ! all_packages_ready; then
		status_line pending "the packages are not all configured at $id"
		agree=1
	fi
	for name in $(all_described service); do
		load_service "$name"
		show_service || agree=1
	done
	failure=$(read_value "$state/failure")
	[ -z "$failure" ] || status_line failure "$failure"
	return "$agree"
}

show_service() {
	local generation
	if [ "$unit_state" = running ]; then
		generation=$(running_generation)
		status_line service "$service is running ${generation%.*}"
	else
		status_line service "$service is $unit_state"
	fi
	if runs_old_generation; then
		status_line pending "a restart of $service: $(pending_reason)"
	elif [ -e "$record/owed" ]; then
		status_line pending "the health check of $service"
	elif [ "$unit_state" != crashed ]; then
		return 0
	fi
	return 1
}

pending_reason() {
	if [ "$restart" = never ]; then
		echo "the package leaves that to you"
	elif [ -f "$state/pending" ]; then
		read_value "$state/pending"
	else
		printf '%s\n' "run $prefix/ctl activate"
	fi
}
