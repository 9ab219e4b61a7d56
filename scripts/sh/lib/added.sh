# Finding the files that were added to a generation. In these lists, a newline
# in a name is written as the byte 3.

# Lists the tree here, in the order of a manifest. The links through which one
# generation borrows from another are known by the "/././" in their targets.
list_tree() {
	find . ! -lname '*/versions/././*' -print0 | LC_ALL=C tr '\n\0' '\3\n' | LC_ALL=C sort
}

# Passes on the sorted paths that are not generation $1's own: neither shipped
# nor made by its hooks. A file that was made and has changed since is data.
not_own() (
	record=$generations/$1
	cd "$versions/$1" || return
	paths=$(LC_ALL=C comm -23 - .pkgtool/manifest)
	if [ -z "$paths" ] || [ ! -s "$record/made" ]; then
		print_lines "$paths"
		return
	fi
	{
		print_lines "$paths" | LC_ALL=C grep -avxFf "$record/made"
		if [ -f "$record/hooked" ]; then
			{ print_lines "$paths" && find . -type f -newer "$record/hooked"; } | LC_ALL=C sort | LC_ALL=C uniq -d
		fi
	} | LC_ALL=C sort -u
)

# Prints what was added to generation $1, apart from Python's bytecode caches.
added_paths() (
	cd "$versions/$1" || return
	list_tree | not_own "$1" | while IFS= read -r path; do
		case $path in
		./.pkgtool/* | */__pycache__ | */__pycache__/*) continue ;;
		*.py[co]) [ ! -f "${path%?}" ] || continue ;;
		esac
		printf '%s\n' "$path"
	done
)
