# Packages from pkgtool 0.1, whose ctl has no trials and keeps no copies of units.
# Their descriptions have no "version" line.

# Before the first upgrade from such a package, copies what a rollback will need.
remember_released_versions() {
	local directory name record description
	if [ ! -L "$prefix/current" ] || grep -qs '^version ' "$prefix"/.packages/*/description; then
		return 0
	fi
	rm -f "$state_dir/swaps"
	for directory in "$versions"/*; do
		record=$generations/${directory##*/}
		[ -f "$directory/.pkgtool/manifest" ] && [ ! -d "$record" ] || continue
		rm -rf "${generations:?}/.new"
		mark "$generations/.new/released" || return
		side_paths "$directory" >"$generations/.new/made" || return
		if [ "${directory##*/}" = "$(current_generation)" ] || has_needed_commands "$directory"; then
			for description in "$prefix"/.packages/*/description; do
				[ -f "$description" ] || continue
				name=${description%/*}
				complete_description "$name" |
					copy_definitions "${name##*/}" "$generations/.new/packages/${name##*/}" || return
			done
		fi
		flush_tree "$generations/.new"
		mv "$generations/.new" "$record" && flush_files "$generations" || return
	done
}

# Succeeds if the installed units can start the clone $1.
has_needed_commands() {
	local description name
	for description in "$prefix"/.packages/*/description; do
		for name in $(described needs "$description"); do
			[ -f "$1/.pkgtool/commands/$name" ] || return
		done
	done
}

# Prints the description in directory $1, with the lines that it would have today.
complete_description() {
	local name unit path _
	cat "$1/description"
	described service "$1/description" | while read -r _ unit _; do
		printf '%s\n' "unit $(unit_path "$unit")"
	done
	for name in $(described needs "$1/description"); do
		printf '%s\n' "launcher $name"
	done
	[ -d "$1/defaults" ] || return 0
	find "$1/defaults" -type f | while IFS= read -r path; do
		path=${path#"$1/defaults"}
		[ ! -f "$root$path" ] || [ -L "$root$path" ] || printf '%s\n' "config $(mode_and_owner "$root$path") $path:"
	done
}

# Prints the files that a universal bundle's clone $1 got for this processor,
# which its manifest lists under other names.
side_paths() {
	sed -n 's|^\./\.pkgtool/arch/[^/]*/|./|p' "$1/.pkgtool/manifest"
}

# Another version has replaced this one. If it cannot clean up after us, we must.
hand_back() {
	[ -f "$state_dir/swaps" ] || return 0
	if replaced_by_ordinary_package || ! grep -qs '^version ' "$prefix/.packages/$package/description"; then
		withdraw_all_restored
		hold_off_restarters ""
		(cd "$state_dir" && rm -f swaps unpacking swapping aligned unsettled waiter gave-up rolled-back due/*)
		protect_added_files
	fi
}

# That ctl deletes a generation with all that was added to it, but only one that has a manifest.
protect_added_files() {
	local directory
	[ "$has_bundle" = yes ] || return 0
	for directory in "$versions"/*; do
		if [ -f "$directory/.pkgtool/manifest" ] && [ -n "$(added_paths "${directory##*/}")" ]; then
			warn "the files that were added to the bundle stay in $directory until the next upgrade"
			mv "$directory/.pkgtool/manifest" "$directory/.pkgtool/manifest.kept"
		fi
	done
}
