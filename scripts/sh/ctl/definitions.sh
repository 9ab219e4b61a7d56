# A generation's units, launchers and config defaults. The package manager keeps
# only the installed version's, so any other's are put back from our copies.

# Makes the files outside the bundle those of generation $1. "restored" lists
# what we have put in place, and exists only while that may be anything.
restore_definitions() {
	local directory wanted='' path
	[ "$has_bundle" = yes ] || return 0
	! is_installed "$1" || [ -f "$state_dir/restored" ] || return 0
	mark "$state_dir/restored" || return
	withdraw_newer_configs "$1"
	for directory in "$generations/$1/packages"/*; do
		[ -f "$directory/description" ] || continue
		package_wanted "${directory##*/}" || [ -n "$(wanted_services_of "$directory")" ] || continue
		wanted="$wanted$newline$(restore_units "$directory" && restore_launchers "$directory")" || return
		restore_configs "$directory" || return
	done
	while IFS= read -r path; do
		case $wanted$newline in
		*"$newline$path$newline"*) ;;
		*) withdraw_restored "$path" ;;
		esac
	done <"$state_dir/restored"
	! is_installed "$1" || rm -f "$state_dir/restored"
}

# Lists the path $1 before anything is put there, and prints it.
claim_restored() {
	if ! grep -qxF "$1" "$state_dir/restored"; then
		printf '%s\n' "$1" >>"$state_dir/restored" && flush_files "$state_dir/restored" || return
	fi
	printf '%s\n' "$1"
}

# $1 is our copy of a package.
restore_units() {
	local path
	described unit "$1/description" | while IFS= read -r path; do
		[ ! -f "$1/units$path" ] || restore_unit "$1/units$path" "$path" || exit
	done
}

# A command that the installed version lacks becomes a link to our copy of its launcher.
restore_launchers() {
	local name path
	for name in $(names_in "$1/launchers"); do
		for path in "$prefix/bin/$name" "$commands/$name"; do
			case $path in
			"$commands"/*.run) continue ;;
			esac
			if ! path_exists "$path" || is_restored_launcher "$path"; then
				claim_restored "$path" && make_directory "${path%/*}" || return
				ln -sfn "${1#"$root"}/launchers/$name" "$path" && flush_files "${path%/*}" || return
			fi
		done
	done
}

# The config functions take "defaults" and "records" for those of their own package.
restore_configs() {
	local defaults="$1/defaults" records="${records%/*}/${1##*/}" mode owner group path
	described config "$1/description" | while read -r mode owner group path; do
		place_config "${path%:}" "$mode" "$owner" "$group" || exit
	done
}

# Deletes the unedited config files that first came after generation $1.
withdraw_newer_configs() {
	local all_records="${records%/*}" records serial name path
	[ -f "$state_dir/new-configs" ] || return 0
	while read -r serial name path; do
		records=$all_records/$name path=${path%:}
		if [ "${1##*.}" -le "$serial" ] && [ ! -e "$generations/$1/packages/$name/defaults$path" ]; then
			delete_config "$path" unedited
		fi
	done <"$state_dir/new-configs"
}
