# Carrying added files to the active generation.
#
# An added file is in one place at a time, never hard-linked: SQLite corrupts a
# database that is open under two names. While its generation is in use it stays
# there, and is lent to the active one by a symbolic link. Then it moves, by way
# of versions/added. It waits there if the active generation ships that path, or
# if the product has been removed. A copy that was deleted or replaced through
# its link is put in versions/superseded.

# Runs a command while no other ctl moves files. The state's lock will not do,
# since whoever holds that may be waiting for a service to start.
with_files_locked() (
	take_lock files || return
	"$@"
)

# Before the swap from generation $1 to $2, gives $2 every added file.
lend_all_to() {
	local name
	[ "$has_bundle" = yes ] || return 0
	for name in $(list_generations); do
		note_deleted "$name" "$1" && unlink_deleted "$name" "$2" || return
		rm -f "$generations/$name/lent"
	done
	supersede_deleted "$2" || return
	remove_broken_links "$2"
	for name in $1 $(list_generations | grep -vxF "${1:-none}"); do
		[ "$name" = "$2" ] || [ -e "$generations/$name/released" ] || lend "$name" "$2" || return
	done
	deliver "$2"
}

# The ctl of pkgtool 0.1 did not note what hooks made. What may have been is lent
# to generation $1 only after its own hooks, which would otherwise write through the links.
lend_released_to() {
	local name
	[ "$has_bundle" = yes ] || return 0
	for name in $(list_generations); do
		[ "$name" = "$1" ] || [ ! -e "$generations/$name/released" ] || lend "$name" "$1" || return
	done
}

# Moves the added files out of each generation that is not in use, and lends
# those of the others. A move could trip a program that runs from the active
# generation, so then only those in $1 are emptied.
carry_added() {
	local current name in_use='' scanned=no borrowing=no
	[ "$has_bundle" = yes ] && ! hooks_outstanding || return 0
	current=$(current_generation)
	for name in $(list_generations); do
		[ "$name" != "$current" ] && [ ! -e "$generations/$name/emptied" ] || continue
		if [ -z "$(added_paths "$name")" ]; then
			[ ! -e "$generations/$name/lent" ] || rm -f "$generations/$name/lent"
			continue
		elif [ "$scanned" = no ]; then
			in_use=$(generations_in_use) scanned=yes
			! has_borrower "$current" "$in_use" || borrowing=yes
		fi
		note_deleted "$name" "$current" || return
		# shellcheck disable=SC2086 # lists of names
		if [ "$borrowing" = no ] && ! among "$name" $in_use &&
			{ ! among "${current:-none}" $in_use || among "$name" $1; }; then
			collect "$name" || log "some files that were added to $versions/$name could not be moved"
		elif [ -n "$current" ]; then
			lend "$name" "$current" || return
		fi
	done
	[ -z "$current" ] || { remove_broken_links "$current" && deliver "$current"; }
}

# Succeeds if one of the generations $2, other than $1, still reaches files through links.
has_borrower() {
	local name
	for name in $2; do
		[ "$name" = "$1" ] || [ ! -e "$generations/$name/borrows" ] || return 0
	done
	return 1
}

# Links generation $1's added files into generation $2.
lend() {
	local plan
	[ ! -e "$generations/$1/emptied" ] || return 0
	plan=$(added_paths "$1" | without_deleted "$1" | compare_trees "$versions/$1" "$versions/$2")
	[ -n "$plan" ] || return 0
	make_directory "$generations/$1" && mark "$generations/$2/borrows" || return
	of_kind free "$plan" | by_directory link_into "$1" "$2" || return
	flush_tree "$versions/$2"
	# Where both generations have added a path, the active one's is the one in use.
	of_kind taken "$plan" | sort | not_own "$2" >>"$generations/$1/deleted"
	{ of_kind taken "$plan" && of_kind blocked "$plan"; } | without_deleted "$1" | name_set_aside "$2"
	{ of_kind free "$plan" && of_kind lent "$plan"; } >"$generations/$1/lent.new" || return
	flush_files "$generations/$1/lent.new" && mv -f "$generations/$1/lent.new" "$generations/$1/lent"
}

# Succeeds if $1 is our link to the file $2, which may itself be a link to nothing.
is_loan() {
	[ -L "$1" ] && { same_file "$1" "$2" || { [ -L "$2" ] && [ ! -e "$1" ] && [ ! -e "$2" ]; }; }
}

# Notes which of the files that generation $1 lent are no longer linked in generation $2.
note_deleted() {
	local line path
	[ -s "$generations/$1/lent" ] && [ -n "$2" ] && [ "$1" != "$2" ] || return 0
	while IFS= read -r line; do
		case $line in
		*"$escaped_newline"*) path=$(decode_path "$line") ;;
		*) path=$line: ;;
		esac
		path=${path%:}
		! path_exists "$versions/$1/$path" || is_loan "$versions/$2/$path" "$versions/$1/$path" || printf '%s\n' "$line"
	done <"$generations/$1/lent" >>"$generations/$1/deleted"
	flush_files "$generations/$1/deleted" "$generations/$1"
}

# Generation $2 may still have links to what has since been deleted from $1.
unlink_deleted() {
	[ -s "$generations/$1/deleted" ] && [ "$1" != "$2" ] || return 0
	of_kind lent "$(sort -u "$generations/$1/deleted" | compare_trees "$versions/$1" "$versions/$2")" |
		by_directory remove_names "$versions/$2" "rm -f"
}

# Passes on the paths that are not at or beneath one that generation $1 has noted as deleted.
without_deleted() {
	local line parent deleted
	if [ ! -s "$generations/$1/deleted" ]; then
		cat
		return
	fi
	deleted=$newline$(cat "$generations/$1/deleted")$newline
	while IFS= read -r line; do
		parent=$line
		while [ "$parent" != . ]; do
			case $deleted in
			*"$newline$parent$newline"*) continue 2 ;;
			esac
			parent=${parent%/*}
		done
		printf '%s\n' "$line"
	done
}

supersede_deleted() {
	[ -s "$generations/$1/deleted" ] || return 0
	sort -u "$generations/$1/deleted" | supersede "$versions/$1" || return
	rm -f "$generations/$1/deleted"
}

# Moves the listed paths out of the tree $1, to a directory of their own.
supersede() {
	local paths place
	paths=$(compare_trees "$1" /dev/null/none)
	[ -n "$paths" ] || return 0
	make_private "$versions/superseded" && place=$(mktemp -d "$versions/superseded/$(date +%Y%m%d).XXXXXX") || return
	print_lines "$paths" | cut -d ' ' -f 2- | by_directory move_out "$1" "$place" || return
	log "added files that were since deleted or replaced are kept in $place"
}

# Moves generation $1's added files to versions/added.
collect() {
	local plan
	supersede_deleted "$1" || return
	# From here on, a missing link is our own doing.
	rm -f "$generations/$1/lent" && flush_files "$generations/$1"
	make_private "$versions/added" || return
	plan=$(added_paths "$1" | compare_trees "$versions/$1" "$versions/added")
	of_kind free "$plan" | by_directory move_out "$versions/$1" "$versions/added" || return
	{ of_kind taken "$plan" && of_kind blocked "$plan"; } | supersede "$versions/$1" || return
	remove_merged "$versions/$1" "$plan"
	flush_tree "$versions"
}

# Moves into generation $1 whatever in versions/added it has room for.
deliver() {
	local plan aside
	[ -d "$versions/added" ] || return 0
	plan=$(cd "$versions/added" && list_tree | grep -avx '\.' | compare_trees "$versions/added" "$versions/$1")
	of_kind free "$plan" | by_directory move_into "$versions/added" "$versions/$1" || return
	of_kind taken "$plan" | sort | not_own "$1" | supersede "$versions/added" || return
	remove_merged "$versions/added" "$plan"
	remove_if_empty "$versions/added"
	flush_tree "$versions"
	aside=$(cd "$versions/added" 2>/dev/null && list_tree | grep -avx '\.' |
		compare_trees "$versions/added" "$versions/$1")
	{ of_kind taken "$aside" && of_kind blocked "$aside"; } | name_set_aside "$1"
}

# Says, once for each, that generation $1 has no room for the listed paths.
name_set_aside() {
	local path
	while IFS= read -r path; do
		if ! grep -qsxF -e "$path" "$generations/$1/named"; then
			log "${1%.*} has its own ${path#./}, so the one that was added is set aside, in $versions/added"
			printf '%s\n' "$path" >>"$generations/$1/named"
		fi
	done
}

# Deletes generation $1's links to files that have gone.
remove_broken_links() {
	local line path
	[ -e "$generations/$1/borrows" ] || return 0
	(cd "$versions/$1" && find . -lname '*/versions/././*' -print0) | tr '\n\0' '\3\n' | while IFS= read -r line; do
		[ ! -e "$versions/$1/$line" ] || continue
		# What was lent may itself be a broken link, which is why the target is looked at too.
		case $line in
		*"$escaped_newline"*) path=$(decode_path "$line") ;;
		*) path=$line: ;;
		esac
		has_lender "$1" "${path%:}" || printf '%s\n' "$line"
	done | by_directory remove_names "$versions/$1" "rm -f"
}

# Succeeds if a generation other than $1 holds the file that $1's link $2 leads to.
has_lender() {
	local tree
	for tree in "$versions"/*.*; do
		if [ "${tree##*/}" != "$1" ] && [ -s "$generations/${tree##*/}/lent" ] &&
			is_loan "$versions/$1/$2" "$tree/$2"; then
			return 0
		fi
	done
	return 1
}

# Runs the command from $2 on, and notes what it makes in generation $1 as that
# generation's own. Once services run from it, their files could be mistaken for that.
noting_made_files() {
	local tree="$versions/$1" record="$generations/$1" status
	if [ "$has_bundle" = no ] || { ! hooks_outstanding && [ -n "$(select_from "$1" "$(observe)")" ]; }; then
		shift
		("$@")
		return
	fi
	if [ -s "$record/made" ]; then
		# What has changed since an earlier hook must still count as data after this one.
		added_paths "$1" >"$record/before-hook"
		write_value "$record/made" "$(sort -u "$record/made" | comm -23 - "$record/before-hook")" || return
	fi
	(cd "$tree" && list_tree) >"$record/before-hook" || return
	shift
	("$@")
	status=$?
	(cd "$tree" && list_tree) | comm -23 - "$record/before-hook" >>"$record/made"
	rm -f "$record/before-hook"
	flush_files "$record/made"
	write_value "$record/hooked" ""
	return "$status"
}
