# Choosing the active generation.

# Activates the installed version, unless it has already failed.
activate_staged() {
	local staged
	restore_old_tree
	if ! all_packages_ready; then
		# On a first install nothing runs yet, so there is nothing to keep in step.
		package_ready "$package" && [ ! -L "$prefix/current" ] || return 0
	fi
	staged=$(read_value "$state/staged")
	if [ -n "$staged" ] && [ -e "$state/failed/$staged" ]; then
		warn "leaving $id alone: $(read_value "$state/failed/$staged"). To try it again, run $prefix/ctl activate"
		return 0
	fi
	if [ "${staged%.*}" != "$id" ] || [ ! -d "$versions/$staged" ]; then
		clone_staged || activation_failed "its files could not be cloned" || return
		staged=$(read_value "$state/staged")
	fi
	if [ "$(current_generation)" != "$staged" ]; then
		vouch_for_current
		swap_to "$staged" || activation_failed "the link could not be replaced" || return
	fi
	run_after_hooks "$staged"
}

activation_failed() {
	record_failure "$id was not activated, because $1. Once that is mended, run $prefix/ctl activate"
	return 1
}

run_after_hooks() {
	local name
	for name in $(unpacked_packages); do
		if package_ready "$name" && [ -f "$prefix/.packages/$name/activated" ]; then
			/bin/sh "$prefix/.packages/$name/activated" 8>&-
			case $? in
			0) continue ;;
			3) undo_swap "$1" ;;
			esac
			return 1
		fi
	done
}

undo_swap() {
	local previous
	previous=$(read_value "$state/previous")
	if [ "$has_bundle" = no ] || [ -z "$previous" ] || [ ! -d "$versions/$previous" ] || [ -e "$state/good/$1" ]; then
		record_failure "the after_upgrade hook of $id failed"
		return
	fi
	swap_to "$previous" || return
	reject_generation "$1" "its after_upgrade hook failed" "rolled back to ${previous%.*}"
}

# Marks generation $1 as failed for reason $2. $3 says what was done about it.
reject_generation() {
	rm -f "$state/good/$1"
	write_value "$state/failed/$1" "$2"
	record_failure "${1%.*} failed: $2; $3"
}

# Prints the generations from before the active one that have not failed, newest first.
older_generations() {
	local current name
	current=$(current_generation)
	[ -n "$current" ] || return 0
	for name in $(list_generations); do
		if [ "${name##*.}" -lt "${current##*.}" ] && [ ! -e "$state/failed/$name" ]; then
			printf '%s\n' "$name"
		fi
	done
}

last_good_generation() {
	local name
	for name in $(older_generations); do
		if [ -e "$state/good/$name" ]; then
			printf '%s\n' "$name"
			return
		fi
	done
}

# Prints why generation $1 cannot be gone back to, if it cannot. The units stay
# new, so it must have the commands that they start.
rollback_obstacle() {
	local command
	if [ "$has_bundle" = no ]; then
		echo "a package without a bundle keeps no earlier version"
		return
	elif [ -z "$1" ]; then
		echo "there is no earlier good version"
		return
	fi
	for command in $(all_described needs); do
		if [ ! -f "$versions/$1/.pkgtool/commands/$command" ]; then
			printf '%s\n' "${1%.*} lacks the command $command, which a service now needs"
			return
		fi
	done
}

roll_back_by_hand() {
	local current target obstacle
	current=$(current_generation)
	target=$(last_good_generation)
	# Where no service has run, as in an image, none was ever checked.
	[ -n "$target" ] || target=$(older_generations | head -n 1)
	obstacle=$(rollback_obstacle "$target")
	[ -z "$obstacle" ] || die "cannot roll back: $obstacle"
	swap_to "$target" || exit
	reject_generation "$current" "ctl rollback was run" "rolled back to ${target%.*}"
}

activate_by_hand() {
	local name staged
	# rpm never runs a script again if it was cut short.
	for name in $(unpacked_packages); do
		package_ready "$name" || package_manager_running || register_package "$name"
	done
	all_packages_ready || die "the packages are not all configured at $id; finish installing them first"
	staged=$(read_value "$state/staged")
	if [ -e "$state/failed/${staged:-none}" ]; then
		rm -f "$state/staged"
	fi
	for name in $(all_described service); do
		rm -f "$state/services/$name/checked"
	done
	activate_staged
}
