# Removal.

# Package $1 is about to lose its files.
stop_package() {
	rm -f "$state/packages/$1"
	survey_services "$1"
	stale=
	disable_dropped
	if must_wait; then
		hand_over
	else
		stop_dropped
	fi
}

# Package $1 has lost its files. The others may have been waiting for it.
drop_package() {
	rm -f "$state/packages/$1"
	if [ -z "$(unpacked_packages)" ]; then
		note_running "$(current_generation)"
		rm -f "$prefix/current" "$prefix/.current.new" "$state/staged"
	else
		activate_staged
	fi
	settle
	return 0
}

# Forgets the first install too, so that installing again enables and starts.
disable_dropped() {
	local name
	for name in $dropped; do
		read_settings "$name"
		disable_unit
		rm -f "$record/introduced" "$record/owed"
	done
}

stop_dropped() {
	local name
	for name in $dropped; do
		load_service "$name"
		if manager_running && policy_allows stop; then
			stop_unit || warn "could not stop $unit"
		fi
		rm -rf "${state:?}/services/${name:?}"
	done
}

# Succeeds if files remain only because some process is still using them.
leftovers_in_use() {
	if [ -z "$(unpacked_packages)" ]; then
		[ -n "$(list_generations)" ] || [ -d "$migration" ]
	else
		[ -d "$migration" ] && [ ! -d "$migration/tree" ]
	fi
}

# No later upgrade may come to sweep the leftovers, so the waiter stays for them.
# $1 is "waited" if this is the waiter.
finish_or_linger() {
	local pause=1
	if [ "$1" != waited ] && leftovers_in_use && manager_running; then
		hand_over
	fi
	while [ "$1" = waited ] && leftovers_in_use; do
		release_lock
		sleep $((pause < 60 ? 1 : 60))
		pause=$((pause + 1))
		still_the_waiter || return
		lock_state
		package_manager_running || sweep
	done
	if [ -z "$(unpacked_packages)" ]; then
		reload_units
		leftovers_in_use || remove_prefix
	fi
}

remove_prefix() {
	rm -rf "${prefix:?}/.state"
	remove_if_empty "$versions" "$prefix"
	if [ "$has_bundle" = no ]; then
		remove_if_empty "${prefix%/*}"
	fi
}
