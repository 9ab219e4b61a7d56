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
	make_lasting_directory "$versions" || return
	if ! remember_packages "$id.$serial" || ! fill_clone "$versions/.new" "$id.$serial"; then
		rm -rf "${versions:?}/.new" "${generations:?}/$id.$serial"
		return 1
	fi
	mv "$versions/.new" "$versions/$id.$serial" && flush_files "$versions" || return
	trust_generation "$id.$serial"
	write_value "$state_dir/staged" "$id.$serial"
}

# Copies what generation $1 will need of the configured packages, if it is ever returned to.
remember_packages() {
	local name
	for name in $(unpacked_packages); do
		! package_ready "$name" ||
			copy_definitions "$name" "$generations/$1/packages/$name" <"$state_dir/packages/$name" || return
	done
}

# Adds package $1 to generation $2's copies, or brings them up to date.
remember_package() {
	local copy="$generations/$2/packages/$1" draft="$generations/$2/draft" path
	rm -rf "${draft:?}"
	copy_definitions "$1" "$draft" <"$state_dir/packages/$1" && flush_all "$draft" || return
	if [ -d "$copy" ]; then
		(cd "$draft" && find . -type f -path './units/*') | while IFS= read -r path; do
			rename_over "$draft/$path" "$copy/$path" && flush_files "$copy/${path%/*}"
		done
		rm -rf "${draft:?}"
	else
		mv "$draft" "$copy" && flush_files "${copy%/*}"
	fi
}

# Makes $1 the clone for generation $2.
fill_clone() (
	rm -rf "${versions:?}/.new"
	[ -f "$staging/.pkgtool/manifest" ] || staged_file_missing .pkgtool/manifest || return
	link_tree "$staging" "$1" && cd "$1" || return
	match_manifest || return
	lay_own_side || return
	for_privileged "$1" copy_privileged || return
	keep_directory_owners "$prefix/current" || return
	side_paths "$1" >"$generations/$2/made" || return
	flush_tree "$1" "$generations"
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
