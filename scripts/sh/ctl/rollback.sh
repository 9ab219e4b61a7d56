# Rolling back.

# Prints the generation to go back to: the last that passed a trial, or else the
# last that was working when it was replaced. With $1, it is not of that version.
rollback_target() {
	local name worked=''
	for name in $(older_generations "${1:-}"); do
		if [ -e "$state_dir/good/$name" ]; then
			printf '%s\n' "$name"
			return
		elif [ -z "$worked" ] && [ -e "$generations/$name/worked" ]; then
			worked=$name
		fi
	done
	printf '%s\n' "$worked"
}

# Prints the generations from before the active one that have not failed and are
# not of version $1, newest first.
older_generations() {
	local current name
	current=$(current_generation)
	[ -n "$current" ] && [ "$has_bundle" = yes ] || return 0
	for name in $(list_generations); do
		if [ "${name##*.}" -lt "${current##*.}" ] && [ "${name%.*}" != "$1" ] &&
			[ ! -e "$state_dir/failed/$name" ] && [ -d "$generations/$name/packages" ]; then
			printf '%s\n' "$name"
		fi
	done
}

# Prints why the active generation cannot be rolled back, if it cannot. The
# services share it, so one that may not go back holds them all.
rollback_obstacle() {
	local description
	if [ "$has_bundle" = no ]; then
		echo "a package without a bundle keeps no earlier version"
		return
	fi
	for description in "$generations/$(current_generation)"/packages/*/description; do
		if described service "$description" | cut -d ' ' -f 6 | grep -qx no; then
			echo "the package turns rollback off"
			return
		fi
	done
	[ -n "$(rollback_target)" ] || echo "there is no earlier good version"
}

# Leaves the active generation, which has failed, for $1 or else the rollback target.
roll_back() {
	local failed target
	failed=$(current_generation)
	target=${1:-$(rollback_target)}
	# The hook is owed from here on, whatever interrupts us.
	write_value "$state_dir/rolled-back" "$failed $target" || return
	swap_to "$target" && align
}

# Reports the rollback that led to the active generation $1, if that is still to do.
announce_rollback() {
	local failed='' target='' reason name
	[ -f "$state_dir/rolled-back" ] || return 0
	read -r failed target <"$state_dir/rolled-back"
	if [ "$target" = "$1" ]; then
		reason=$(read_value "$state_dir/failed/$failed")
		record_failure "${failed%.*} failed: $reason; rolled back to ${target%.*}"
		for name in $(unpacked_packages); do
			[ -f "$prefix/.packages/$name/rolled-back" ] || continue
			# A hook that hangs must not keep the old version from starting.
			supervise 300 0 run_hook_script "$prefix/.packages/$name/rolled-back" \
				"$(version_of "$failed")" "$(version_of "$target")" "$reason" </dev/null >&2 ||
				log "the after_rollback hook of $name did not succeed"
		done
	fi
	rm -f "$state_dir/rolled-back"
}

# Unit $1 is as unhealthy on the active generation as it was on the installed
# one, which therefore gets a second trial.
try_again() {
	local current staged unit result hooks=hooked
	current=$(current_generation)
	staged=$(read_value "$state_dir/staged")
	mark "$generations/$staged/retried" || return
	for unit in $(names_in "$generations/$staged/suspects"); do
		result=$(progress_of "$current" "$unit")
		among "${result%% *}" up passed || write_value "$state_dir/baselines/$unit" outage || return
	done
	rm -f "$state_dir/failed/$staged"
	# after_rollback may have undone a migration.
	[ -z "$(packages_owed_hooks)" ] || hooks=hooks
	swap_to "$staged" "$hooks" || return
	rm -rf "${generations:?}/$staged/suspects"
	record_failure \
		"$(unit_name "$1") is unhealthy on ${current%.*} too, so ${staged%.*} was not the cause; it is on trial again"
	run_after_hooks "$staged" || ! hooks_outstanding || return
	align
}

roll_back_by_hand() {
	local current target name
	current=$(current_generation)
	[ "$has_bundle" = yes ] || die "cannot roll back: a package without a bundle keeps no earlier version"
	target=$(rollback_target "${current%.*}")
	# Where no service has run, as in an image, none was ever on trial.
	[ -n "$target" ] || target=$(older_generations "${current%.*}" | sed -n 1p)
	[ -n "$target" ] || die "cannot roll back: there is no earlier good version"
	observe | owe_starts "$current" || return
	for name in $(list_generations); do
		[ "${name%.*}" != "${current%.*}" ] || write_value "$state_dir/failed/$name" "ctl rollback was run" || return
	done
	# A new watcher waits afresh.
	rm -rf "${generations:?}"/*/suspects "$state_dir/waiter"
	roll_back "$target"
}
