# Generations. The package manager deletes an old version's files while they are
# in use, so programs run from a clone that it does not know: versions/ID.SERIAL.

current_generation() (
	if cd -P "$prefix/current" 2>/dev/null; then
		printf '%s\n' "${PWD##*/}"
	fi
)

# Prints the generations, newest first. Anything else there is not ours.
list_generations() {
	local name
	for name in $(names_in "$versions"); do
		case ${name##*.} in
		"$name" | "" | *[!0-9]*) ;;
		*) [ ! -f "$versions/$name/.pkgtool/manifest" ] || printf '%s\n' "${name##*.} $name" ;;
		esac
	done | sort -rn | cut -d ' ' -f 2
}

# Clones the staged files, and records the result as "staged".
clone_staged() {
	local newest serial
	newest=$(list_generations | head -n 1)
	serial=$(read_value "$state/serial")
	if [ -n "$newest" ] && [ "${newest##*.}" -gt "${serial:-0}" ]; then
		serial=${newest##*.}
	fi
	serial=$((${serial:-0} + 1))
	write_value "$state/serial" "$serial" || return
	make_directory "$versions" || return
	if ! fill_clone "$versions/.new"; then
		rm -rf "${versions:?}/.new"
		return 1
	fi
	mv "$versions/.new" "$versions/$id.$serial" || return
	write_value "$state/staged" "$id.$serial"
}

fill_clone() (
	rm -rf "${versions:?}/.new"
	link_tree "$staging" "$1" && cd "$1" || return
	match_manifest || return
	lay_own_side || return
	for_privileged "$1" copy_privileged || return
	flush_to_disk "$1"
)

staged_file_missing() {
	warn "$staging/${1#./} is missing; reinstall the package"
	return 1
}

# Runs "$2 FILE MODE CAPABILITIES" on each setuid, setgid or capability file in tree $1.
for_privileged() {
	local path mode capabilities
	[ -f "$1/.pkgtool/privileged" ] || return 0
	while IFS= read -r path && read -r mode capabilities; do
		if [ -f "$1/$path" ]; then
			"$2" "$1/$path" "$mode" "$capabilities" || return
		fi
	done <"$1/.pkgtool/privileged"
}

# dpkg and rpm strip such a file's rights as they remove it, and a hard link
# would lose them too.
copy_privileged() {
	cp -p "$1" "$1.pkgtool-new" || return
	mv -f "$1.pkgtool-new" "$1" || return
	arm_file "$@"
}

arm_file() {
	chmod "$2" "$1" || return
	[ -z "$3" ] || set_capabilities "$3" "$1"
}

disarm_file() {
	chmod ug-s "$1" || return
	[ -z "$3" ] || clear_capabilities "$1"
}

# Makes generation $1 the active one, by a single rename.
swap_to() {
	local old
	old=$(current_generation)
	for_privileged "$versions/$1" arm_file || return
	write_value "$state/previous" "$old" || return
	note_running "$old" || return
	rm -f "$prefix/.current.new"
	ln -s "versions/$1" "$prefix/.current.new" || return
	rename_over "$prefix/.current.new" "$prefix/current" || return
	# A service may have restarted by itself since the first look.
	note_running "$old"
}
