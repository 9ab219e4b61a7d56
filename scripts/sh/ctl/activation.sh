# Activating the installed version.

# The files are about to be replaced. This is the last sight of the services
# with their own config and programs.
prepare_for_upgrade() {
	observe | note_baselines
	rm -f "$state_dir/aligned"
	[ -f "$state_dir/unpacking" ] || write_value "$state_dir/unpacking" "$this_boot" || return
	mark "$state_dir/unsettled"
}

# Package $1 has been unpacked.
add_package() {
	register_package "$1" || return
	activate_staged && return
	# The script ends here, and the generation that stays may have work pending.
	if manager_running && [ -n "$(current_generation)" ]; then
		observe | note_callers
		ensure_watcher
	fi
	return 1
}

# Activates the installed version, unless it has already failed.
activate_staged() {
	local staged name
	restore_old_tree
	if ! all_packages_ready; then
		# On a first install nothing runs yet, so there is nothing to keep in step.
		package_ready "$package" && [ ! -L "$prefix/current" ] || return 0
	fi
	staged=$(read_value "$state_dir/staged")
	if [ -n "$staged" ] && [ -e "$state_dir/failed/$staged" ]; then
		log "leaving $id alone: $(read_value "$state_dir/failed/$staged"). To try it again, run $prefix/ctl activate"
		return 0
	fi
	if [ "${staged%.*}" != "$id" ] || [ ! -d "$versions/$staged" ]; then
		clone_staged || activation_failed "its files could not be cloned" || return
		staged=$(read_value "$state_dir/staged")
	fi
	for name in $(unpacked_packages); do
		if package_ready "$name" && [ ! -d "$generations/$staged/packages/$name" ]; then
			remember_package "$name" "$staged" || activation_failed "its units could not be saved" || return
		fi
	done
	if [ "$(current_generation)" != "$staged" ]; then
		swap_to "$staged" hooks || activation_failed "the link could not be replaced" || return
		rm -f "$state_dir/failure"
		print_excuses "$staged"
	fi
	run_after_hooks "$staged"
}

activation_failed() {
	record_failure "$id was not activated, because $1. Once that is mended, run $prefix/ctl activate"
	return 1
}

# Warns of the services that cannot count against generation $1.
print_excuses() {
	local unit baseline
	for unit in $(names_in "$state_dir/baselines"); do
		baseline=$(read_value "$state_dir/baselines/$unit")
		[ "$baseline" != outage ] || baseline=unhealthy
		if among "$baseline" unhealthy crashing; then
			log "$(unit_name "$unit") was already $baseline, so that alone will not roll ${1%.*} back"
		fi
	done
}

# Runs the after_install or after_upgrade hooks that generation $1 has not had.
run_after_hooks() {
	local name
	for name in $(packages_owed_hooks); do
		noting_made_files "$1" run_hook_script "$prefix/.packages/$name/activated"
		case $? in
		0) continue ;;
		3) undo_swap "$1" ;;
		esac
		return 1
	done
	! hooks_outstanding || write_value "$state_dir/swapping" hooked
}

packages_owed_hooks() {
	local name
	for name in $(unpacked_packages); do
		if package_ready "$name" && [ -f "$prefix/.packages/$name/activated" ] &&
			[ -f "${records%/*}/$name/event" ]; then
			printf '%s\n' "$name"
		fi
	done
}

# Becomes the script $1, in the environment that ctl was given.
run_hook_script() {
	unset LC_ALL
	command eval "$caller_environment" 2>/dev/null
	exec /bin/sh "$@" 8>&-
}

undo_swap() {
	local previous
	previous=$(read_value "$state_dir/previous")
	# shellcheck disable=SC2046 # a list of names
	among "$previous" $(older_generations "") || previous=$(rollback_target)
	[ -n "$previous" ] || previous=$(read_value "$state_dir/previous")
	if [ "$has_bundle" = no ] || [ ! -d "$generations/${previous:-none}/packages" ] || ! hooks_outstanding; then
		record_failure "the after_upgrade hook of $id failed"
		return
	fi
	write_value "$state_dir/failed/$1" "its after_upgrade hook failed" && roll_back "$previous"
}

activate_by_hand() {
	local name staged
	# rpm never runs a script again if it was cut short.
	for name in $(unpacked_packages); do
		package_ready "$name" || package_manager_running || register_package "$name"
	done
	all_packages_ready || die "the packages are not all configured at $id; finish installing them first"
	staged=$(read_value "$state_dir/staged")
	if [ -e "$state_dir/failed/${staged:-none}" ]; then
		log "trying $id again, as asked"
		observe | note_baselines
		rm -rf "${state_dir:?}/failed/$staged" "${state_dir:?}/good/$staged" "${generations:?}/$staged/suspects"
		rm -f "$state_dir/failure"
	fi
	activate_staged || return
	# Whatever crashed or did not start gets another chance, even without a swap, and a new watcher waits afresh.
	rm -f "$state_dir/waiter"
	staged=$(current_generation)
	mark "$state_dir/unsettled" && mark "$generations/$staged/checking" || return
	observe | mark_runs "$staged"
}
