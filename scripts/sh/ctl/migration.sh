# The first upgrade from an ordinary package, whose files were saved before it.

old_tree() {
	read_value "$migration/from"
}

# Puts back what the package manager has deleted, but never over a new file.
restore_old_tree() (
	[ -d "$migration/tree" ] || return 0
	tree=$root$(old_tree)
	while IFS= read -r path; do
		path_exists "$tree/$path" || printf '%s\n' "$path"
	done <"$migration/files" | not_through_links "$tree" >"$migration/missing"
	[ -s "$migration/missing" ] || return 0
	cat "$migration/missing" >>"$migration/restored"
	make_directory "$tree" && cd "$migration/tree" || return
	link_listed "$migration/missing" "$tree" || warn "some of the old files in $tree could not be put back"
)

# Passes on the listed paths that are not beneath a link in directory $1. The new
# package, or a user, may have put one where the old package had a directory.
not_through_links() {
	local path parent
	while IFS= read -r path; do
		parent=${path%/*}
		while [ "$parent" != . ] && [ ! -L "$1/$parent" ]; do
			parent=${parent%/*}
		done
		[ "$parent" != . ] || printf '%s\n' "$path"
	done
}

# rpm deletes the old files later than dpkg does. By now both have.
finish_migration_copy() {
	if [ -d "$migration/tree" ] && all_packages_ready; then
		restore_old_tree
		rm -rf "${state_dir:?}/migration/tree"
	fi
}

sweep_old_tree() (
	[ -d "$migration" ] || return 0
	if [ -d "$migration/tree" ] && [ -n "$(unpacked_packages)" ]; then
		return 0
	fi
	if [ -s "$migration/restored" ] && cd -P "$root$(old_tree)" 2>/dev/null; then
		if [ -n "$(select_from unversioned "$(observe)")" ] || old_tree_in_use; then
			return 0
		fi
		delete_old_tree
	fi
	rm -rf "${state_dir:?}/migration"
)

old_tree_in_use() {
	local path
	open_paths "$PWD/" | while IFS= read -r path; do
		path=${path#"$PWD/"}
		path=${path%.dpkg-tmp}
		printf '%s\n' "./$path"
	done | grep -qFxf "$migration/restored"
}

# Deletes the restored files that no package has claimed since, the byte code
# that Python wrote beside them, and the directories that this leaves empty.
delete_old_tree() {
	local path
	packaged_below "$(old_tree)" >"$migration/claimed"
	sort -u "$migration/restored" | comm -23 - "$migration/claimed" | not_through_links . | for_listed rm -f
	comm -23 "$migration/paths" "$migration/claimed" | sort -r | not_through_links . | while IFS= read -r path; do
		if [ -d "$path" ] && [ ! -L "$path" ]; then
			printf '%s\n' "$path/__pycache__" "$path"
		fi
	done >"$migration/directories"
	grep '/__pycache__$' "$migration/directories" | for_listed rm -rf
	for_listed rmdir <"$migration/directories" 2>/dev/null
	cd / && remove_if_empty "$root$(old_tree)"
}
