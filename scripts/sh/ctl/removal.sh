# Removal.

# Package $1 is about to lose its files.
stop_package() {
	mark "$state_dir/removed/$1" || return
	rm -f "$state_dir/packages/$1"
	settle
	return 0
}

# Succeeds if service $1's package is being removed, or the whole product. That
# is the administrator's own stop, which waits for no busy probe.
is_being_removed() {
	local name
	[ ! -e "$state_dir/removed/$package" ] || return 0
	for name in $(names_in "$state_dir/removed"); do
		! described service "$prefix/.packages/$name/description" | cut -d ' ' -f 1 | grep -qxF -e "$1" || return 0
	done
	return 1
}

# Package $1 has lost its files. The others may have been waiting for it.
drop_package() {
	local current
	rm -f "$state_dir/packages/$1" "$state_dir/removed/$1"
	current=$(current_generation)
	if [ -n "$(unpacked_packages)" ]; then
		activate_staged
	else
		withdraw_all_restored
		[ -z "$current" ] || with_files_locked remove_link "$current"
		rm -rf "${state_dir:?}/baselines" "${state_dir:?}/left" "${state_dir:?}/due" "${state_dir:?}/good"
		rm -f "$state_dir/staged" "$state_dir/unpacking" "$state_dir/swapping" "$state_dir/failure"
		rm -f "$generations"/*/worked
	fi
	settle
	[ -n "$(unpacked_packages)" ] || name_leftovers
	return 0
}

remove_link() {
	local name
	for name in $(list_generations); do
		note_deleted "$name" "$1"
		rm -f "$generations/$name/lent"
	done
	note_swap unversioned "$1"
	rm -f "$prefix/current" "$prefix/.current.new"
}

name_leftovers() {
	local name kept=no
	[ ! -d "$versions/added" ] || kept=yes
	for name in $(list_generations); do
		[ -z "$(added_paths "$name")" ] || kept=yes
	done
	[ "$kept" = no ] ||
		warn "the files that were added to the bundle are kept in $versions/added, and return if it is installed again"
}

# Succeeds if files remain only because some process is still using them.
leftovers_in_use() {
	if [ -z "$(unpacked_packages)" ]; then
		[ -n "$(generations_in_use)" ] || [ -d "$migration" ]
	else
		[ -d "$migration" ] && [ ! -d "$migration/tree" ]
	fi
}

# Ends a script's work, whose last action was $1. Deleting a large tree is the
# slowest step, and an upgrade need not wait for it.
tidy_or_hand_over() {
	if [ -z "$(unpacked_packages)" ]; then
		delete_swept
		reload_units
		if ! leftovers_in_use; then
			remove_prefix
		elif [ "$1" != offline ]; then
			ensure_watcher
		fi
	elif [ "$1" = offline ]; then
		delete_swept
		[ ! -e "$state_dir/unsettled" ] || watch_at_boot
	elif has_swept || leftovers_in_use ||
		{ needs_polling && [ -e "$state_dir/unsettled" ] && all_packages_ready; }; then
		ensure_watcher
	fi
}

# No later upgrade may come to sweep the leftovers, so the watcher stays for
# them, or until a service starts. It fails if the watcher has nothing more to do.
linger() {
	local rounds=0
	while leftovers_in_use && [ ! -e "$state_dir/woken" ]; do
		rounds=$((rounds + 1))
		sleep $((rounds < 60 ? 1 : 10))
		relock watcher || return
		package_manager_running || sweep
		release_lock
		delete_swept
	done
	[ -z "$(unpacked_packages)" ] && [ ! -e "$state_dir/woken" ] || return 0
	while package_manager_running; do
		sleep 1
	done
	relock watcher && [ -z "$(unpacked_packages)" ] || return
	sweep
	delete_swept
	remove_prefix
	return 1
}

# A generation that is left could not be emptied of its added files, and needs its records.
remove_prefix() {
	[ -z "$(list_generations)" ] || return 0
	hold_off_restarters ""
	rm -rf "${prefix:?}/.state" "$(probe_directory)"
	remove_if_empty "$versions" "$prefix/bin" "$prefix"
	if [ "$has_bundle" = no ]; then
		remove_if_empty "${prefix%/*}"
	fi
}
