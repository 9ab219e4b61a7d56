# Deleting generations, but never one that is in use.

sweep() {
	local name serving needed in_use='' scanned=no
	serving=$(current_generation; serving_generations)
	needed=$(kept_generations)
	# shellcheck disable=SC2086 # lists of names
	for name in $(list_generations); do
		if among "$name" $serving; then
			continue
		fi
		# An old setuid program would outlive its own security fix.
		for_privileged "$versions/$name" disarm_file
		if among "$name" $needed; then
			continue
		elif [ "$scanned" = no ]; then
			in_use=$(generations_in_use) scanned=yes
		fi
		among "$name" $in_use || mv "$versions/$name" "$versions/.old.$name"
	done
	rm -rf "${versions:?}/.new"
	# Deleting a large tree is the slowest step, and an upgrade need not wait for it.
	if [ "$scanned" = no ] || [ "${by_script:-no}" = no ] || [ ! -L "$prefix/current" ] || ! start_deleter; then
		delete_swept
	fi
	forget_swept good
	forget_swept failed
	sweep_old_tree
}

delete_swept() {
	rm -rf "${versions:?}"/.old.*
}

# Prints the generations that services run from.
serving_generations() {
	local name
	for name in $(names_in "$state/services"); do
		load_service "$name"
		if [ "$unit_state" = running ]; then
			running_generation
		fi
	done
}

# Prints the newest $keep that have not failed, and the last good one.
kept_generations() {
	local name count=0 good=no
	[ -L "$prefix/current" ] || return 0
	for name in $(list_generations); do
		if [ -e "$state/failed/$name" ]; then
			continue
		fi
		count=$((count + 1))
		if [ "$good" = no ] && [ -e "$state/good/$name" ]; then
			good=yes
		elif [ "$count" -gt "$keep" ]; then
			continue
		fi
		printf '%s\n' "$name"
	done
}

# Prints the generations in which any process has something open. Every
# launcher holds its generation's directory open for this purpose.
generations_in_use() {
	local real path
	real=$(cd -P "$versions" && pwd)
	open_paths "$real/" | while IFS= read -r path; do
		path=${path#"$real/"}
		printf '%s\n' "${path%%/*}"
	done | sort -u
}

# Drops the marks of kind $1 whose generation is gone. The installed version's
# must stay, or it would be tried again.
forget_swept() {
	local name
	for name in $(names_in "$state/$1"); do
		if [ ! -d "$versions/$name" ] && [ "$name" != "$(read_value "$state/staged")" ]; then
			rm -f "$state/$1/$name"
		fi
	done
}
