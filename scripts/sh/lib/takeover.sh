# Before a new version is unpacked: what ctl will need to know afterwards.

# Root runs what is in the prefix, and the package manager leaves a directory
# that exists to its owner. An earlier package may have given it to a user.
claim_prefix() {
	local path
	[ -d "$prefix" ] && [ "$(id -u)" = 0 ] || return 0
	for path in "$prefix/." "$prefix/bin"; do
		if [ -d "$path" ] && [ ! -L "$path" ] && ! only_root_writes "$path"; then
			warn "making ${path%/.} writable by root alone"
			chown -h 0:0 "$path" || return
			chmod go-w "$path" || return
		fi
	done
	for path in .packages .state bin ctl current dist versions; do
		if path_exists "$prefix/$path" && [ -n "$(find "$prefix/$path" -prune ! -user 0)" ]; then
			distrust "$prefix/$path"
		fi
	done
}

# If one of our own versions is installed, someone has chosen this, and refusing
# would only keep the next fix out.
distrust() {
	warn "$1 belongs to a user other than root, who can make root run any program"
	[ -n "$(packaged_below "${prefix#"$root"}/.packages")" ] || die "move it away, and install again"
}

# The staged files are about to change. ctl takes its last look at the services,
# and the last clone no longer matches them.
expect_new_files() {
	[ ! -f "$state_dir/swaps" ] || run_saved_ctl prepare || true
	if [ -f "$state_dir/staged" ]; then
		rm -f "$state_dir/staged"
		flush_files "$state_dir"
	fi
}

# Tells ctl of the upgrade, if this member is the first of the packages to be unpacked.
expect_new_member() {
	if [ -f "$state_dir/swaps" ] && [ "$(read_value "$state_dir/unpacking")" != "$(boot_id)" ]; then
		run_saved_ctl prepare || true
	fi
}

# A service $1 that an ordinary package installed, and that the administrator
# then disabled, must not be enabled as if it were new. $2 is its unit.
adopt_service() {
	if [ ! -d "$prefix/.packages/$package" ] && is_upgrade && unit_disabled "$2"; then
		mark "$state_dir/services/$1/introduced"
	fi
}

# Links the files that an ordinary package keeps in $1, because the package
# manager is about to delete them under the running program. Whichever of the
# product's packages is unpacked first does it for them all.
save_old_tree() {
	if [ -d "$prefix/.packages" ] || [ ! -d "$root$1" ]; then
		return 0
	fi
	rm -rf "${state_dir:?}/migration"
	write_value "$migration/from" "$1" || return
	make_directory "$migration/tree" || return
	packaged_below "$1" >"$migration/paths"
	(
		cd "$root$1" || exit
		list_files <"$migration/paths" >"$migration/files"
		link_listed "$migration/files" "$migration/tree"
	)
}

# Prints the packaged paths beneath directory $1, as ./PATH and in order.
packaged_below() {
	local path
	packaged_paths "$1" | while IFS= read -r path; do
		case $path in
		"$1"/*) printf '%s\n' ".${path#"$1"}" ;;
		esac
	done | LC_ALL=C sort -u
}

list_files() {
	local path
	while IFS= read -r path; do
		if [ -L "$path" ] || [ -f "$path" ]; then
			printf '%s\n' "$path"
		fi
	done
}
