# Swapping generations. A swap begins with the link and ends, in align, when the
# units and config are the new generation's too. A process that started in
# between may have had some of each, and counts as old.

# Makes generation $1 the active one, by a single rename. $2 is "hooks" if its
# after_* hooks must pass before the swap can end.
swap_to() {
	local old
	old=$(current_generation)
	for_privileged "$versions/$1" arm_file || return
	mark "$state_dir/unsettled" || return
	write_value "$state_dir/previous" "$old" || return
	rm -rf "${generations:?}/${1:?}/progress" "${generations:?}/$1/emptied" "$state_dir/aligned"
	if [ -e "$state_dir/good/$1" ]; then
		mark "$generations/$1/checking" || return
	fi
	write_value "$state_dir/swapping" "${2:-hooked}" || return
	observe | mark_runs "$1" || return
	with_files_locked move_link "$old" "$1" || return
	old=${old%.*}
	[ "$old" != "${1%.*}" ] || old="another copy of it"
	log "${1%.*} is active${old:+, in place of $old}"
}

# Points the link from generation $1 to $2, which gets the added files first.
move_link() {
	lend_all_to "$1" "$2" || return
	note_swap mixed "${1:-unversioned}" || return
	rm -f "$prefix/.current.new"
	ln -s "versions/$2" "$prefix/.current.new" || return
	rename_over "$prefix/.current.new" "$prefix/current" || return
	flush_files "$prefix"
	note_swap "$2" mixed
}

# Records that processes which start from now on run $1. If this is the first
# record since the boot, the earlier ones ran $2. Those that ran $3 are forgotten.
note_swap() {
	local boot="$this_boot" line lines=''
	if [ -f "$state_dir/swaps" ]; then
		while IFS= read -r line; do
			[ "${line%% *}" != "$boot" ] || lines="$lines$line$newline"
		done <"$state_dir/swaps"
	fi
	case $lines in
	*"$newline"*" ${3:-}$newline") lines=${lines%"$boot "*} ;;
	esac
	note_value "$state_dir/swaps" "${lines:-$boot 0 $2$newline}$boot $(clock) $1"
}

# Waits until a process that starts can be told from one that was there at the last swap.
outlast_swap() {
	local time=0 line _
	while read -r _ line _; do
		time=$line
	done <"$state_dir/swaps"
	while [ "$(clock)" -le "$time" ] && [ "$(clock)" -gt $((time - 200)) ]; do
		sleep 0.05
	done
}

# Gives the service manager the active generation's units, config and services,
# and so ends any swap.
align() {
	local current
	current=$(current_generation)
	[ -n "$current" ] || return 0
	rm -f "$state_dir/gave-up"
	restore_definitions "$current" || return
	reconcile_services || return
	if [ -e "$state_dir/swapping" ]; then
		with_files_locked lend_released_to "$current"
		announce_rollback "$current"
	fi
	[ -z "$(known_services)" ] || reload_units
	if [ -e "$state_dir/swapping" ]; then
		note_swap "$current" mixed "$current" || return
		observe | mark_runs "$current" || return
		rm -f "$state_dir/swapping"
		flush_files "$state_dir"
	fi
	if [ -e "$state_dir/unpacking" ] && all_packages_ready; then
		rm -f "$state_dir/unpacking"
		flush_files "$state_dir"
	fi
	note_value "$state_dir/aligned" "$current"
}

# Succeeds if align is owed to the active generation $1, and may be run.
needs_aligning() {
	[ -n "$1" ] && [ "$(read_value "$state_dir/aligned")" != "$1" ] && ! hooks_outstanding
}

# A swap that was cut short before its rename has no hooks to wait for.
hooks_outstanding() {
	[ "$(read_value "$state_dir/swapping")" = hooks ] && is_installed "$(current_generation)"
}

# Succeeds if the package manager has begun to change the product, and not finished.
mid_installation() {
	[ -e "$state_dir/swapping" ] || [ ! -f "$state_dir/staged" ] || [ ! -f "$state_dir/aligned" ] ||
		! all_packages_ready
}

# A boot in the middle of an upgrade starts one version with another's units, and
# passes over those whose files have gone. That counts as an unfinished swap.
notice_reboot() {
	local began name unit instance
	[ -f "$state_dir/unpacking" ] && read -r began <"$state_dir/unpacking" && [ "$began" != "$this_boot" ] || return 0
	for name in $(known_services); do
		unit=$(setting "$name" unit)
		[ ! -e "$root$(unit_path "$unit")" ] || continue
		for instance in $(enabled_instances "$unit"); do
			owe_start "$instance" || return
		done
	done
	[ -e "$state_dir/swapping" ] || write_value "$state_dir/swapping" hooked || return
	rm -f "$state_dir/aligned"
	note_swap mixed mixed && write_value "$state_dir/unpacking" "$this_boot"
}

# Succeeds if generation $1 was cloned from the files that are installed.
is_installed() {
	[ -n "$1" ] && [ "$1" = "$(read_value "$state_dir/staged")" ]
}
