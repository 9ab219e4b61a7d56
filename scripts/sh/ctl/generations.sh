# Generations. The package manager deletes an old version's files while they are
# in use, so programs run from a clone that it does not know: versions/ID.SERIAL.

# Prints the generations, newest first. Anything else there is not ours.
list_generations() {
	local name
	for name in "$versions"/*; do
		name=${name##*/}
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
	serial=$(read_value "$state_dir/serial")
	if [ -n "$newest" ] && [ "${newest##*.}" -gt "${serial:-0}" ]; then
		serial=${newest##*.}
	fi
	serial=$((${serial:-0} + 1))
	write_value "$state_dir/serial" "$serial" || return
	make_directory "$versions" || return
	if ! fill_clone "$versions/.new"; then
		rm -rf "${versions:?}/.new"
		return 1
	fi
	make_directory "$generations/$id.$serial" && side_paths "$versions/.new" >"$generations/$id.$serial/made" || return
	mv "$versions/.new" "$versions/$id.$serial" && flush_files "$versions" "$generations/$id.$serial/made" "$generations/$id.$serial" || return
	trust_generation "$id.$serial"
	write_value "$state_dir/staged" "$id.$serial"
}

fill_clone() (
	rm -rf "${versions:?}/.new"
	link_tree "$staging" "$1" && cd "$1" || return
	match_manifest || return
	lay_own_side || return
	for_privileged "$1" copy_privileged || return
	flush_tree "$1"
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
