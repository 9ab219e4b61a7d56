# Deleting generations, but never one that is in use.

# With "all", added files are moved even out of the generations that stay.
sweep() {
	local name serving needed unwanted=''
	serving=$(current_generation && observe | cut -d ' ' -f 8)
	needed=$(kept_generations)
	# shellcheck disable=SC2086 # lists of names
	for name in $(list_generations); do
		! among "$name" $serving || continue
		# An old setuid program would outlive its own security fix.
		for_privileged "$versions/$name" disarm_file
		among "$name" $needed || unwanted="$unwanted $name"
	done
	with_files_locked retire "$unwanted" "${1:+$(list_generations)}"
	rm -rf "${versions:?}/.new"
	forget_swept
	sweep_old_tree
	trim_log
}

# Sets the generations $1 aside for deletion, once their added files and those of $2 are safe.
retire() {
	local name in_use
	for name in $1 $2; do
		rm -f "$generations/$name/emptied"
	done
	carry_added "$1 $2" || return
	[ -n "$1" ] || return 0
	in_use=$(generations_in_use)
	for name in $(list_generations); do
		# shellcheck disable=SC2086 # lists of names
		if [ "$name" = "$(current_generation)" ] || among "$name" $in_use || holds_added_files "$name"; then
			continue
		elif among "$name" $1; then
			mv "$versions/$name" "$versions/.old.$name" && distrust_generation "$name"
		else
			note_value "$generations/$name/emptied" ""
		fi
	done
}

# Directories do not count: one is left behind when its entries were merged into another.
holds_added_files() {
	local path
	[ "$has_bundle" = yes ] && [ ! -e "$generations/$1/emptied" ] || return
	[ ! -s "$generations/$1/lent" ] || return 0
	[ -n "$(added_paths "$1" | while IFS= read -r path; do is_directory "$versions/$1/$path" || echo file; done)" ]
}

has_swept() {
	set -- "$versions"/.old.*
	[ -e "$1" ]
}

delete_swept() {
	! has_swept || rm -rf "${versions:?}"/.old.* 2>/dev/null
	return 0
}

# Prints the installed generation, those that a rollback would return to, and
# one of each of the newest $keep versions that have not failed.
kept_generations() {
	local current name kept
	current=$(current_generation)
	[ -n "$current" ] || return 0
	read_value "$state_dir/staged"
	[ -e "$state_dir/good/$current" ] && [ ! -e "$state_dir/failed/$current" ] || rollback_target
	# A failing hook puts back the generation before, whatever its standing.
	! hooks_outstanding || read_value "$state_dir/previous"
	[ "$keep" -gt 1 ] || return 0
	kept=$(rollback_target "${current%.*}")
	printf '%s\n' "$kept"
	set -- "${current%.*}"
	for name in $(list_generations); do
		[ $# -lt "$keep" ] || break
		if [ ! -e "$state_dir/failed/$name" ] && ! among "${name%.*}" "$@"; then
			set -- "$@" "${name%.*}"
			[ "${name%.*}" = "${kept%.*}" ] || printf '%s\n' "$name"
		fi
	done
}

# Prints the generations in which any process has something open, or that its
# command line names. A launcher holds its generation's directory open for this purpose.
generations_in_use() {
	local real seen name
	real=$(cd -P "$versions" 2>/dev/null && pwd) || return 0
	seen=$({ open_paths "$real/" && command_lines | grep -aF "$real/"; } | sort -u)$newline
	for name in $(list_generations); do
		case $seen in
		*"$real/$name"[!0-9]*) printf '%s\n' "$name" ;;
		esac
	done
}

# Drops the records of the generations that are gone. The installed version's
# failure must stay, or it would be tried again.
forget_swept() {
	local record staged
	staged=$(read_value "$state_dir/staged")
	for record in "$state_dir"/good/* "$state_dir"/failed/* "$generations"/*; do
		if [ -e "$record" ] && [ ! -d "$versions/${record##*/}" ] && [ "${record##*/}" != "$staged" ]; then
			rm -rf "${record:?}"
		fi
	done
}
