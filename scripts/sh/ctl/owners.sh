# A bundle ships as root's, so a directory with another owner was given away on
# this machine, for a service to write in. An upgrade must not take it back.

# Gives the directories of the new clone here the owners and modes that they were given in tree $1.
keep_directory_owners() {
	local given
	[ "$this_user" = 0 ] && [ -d "$1" ] || return 0
	given=$(cd "$1" && list_directories \( ! -user 0 -o ! -group 0 \))
	[ -n "$given" ] || return 0
	# Deepest first, so that no user can replace a directory that is still to be changed.
	given=$({ print_lines "$given" && list_directories; } | sort | uniq -d | sort -r)
	[ -z "$given" ] || print_lines "$given" | (cd "$1" && describe_listed) | set_owners
}

# Prints the directories here that pass find's tests $@, but for ours and any with a newline in its name.
list_directories() {
	find . -type d "$@" -print0 | tr '\n\0' '\3\n' | grep -av -e "$escaped_newline" -e '^\./\.pkgtool'
}

# Applies lines of "MODE OWNER GROUP PATH:", to many siblings at a time.
set_owners() {
	local mode owner group path last=''
	set --
	while read -r mode owner group path; do
		path=${path%:}
		if [ $# -gt 0 ] && { [ $# -ge 200 ] || [ "$mode $owner:$group ${path%/*}/" != "$last" ] || [ "$path" = . ]; }; then
			give_directories "$last" "$@" || return
			set --
		fi
		last="$mode $owner:$group ${path%/*}/"
		set -- "$@" "$path"
	done
	[ $# = 0 ] || give_directories "$last" "$@"
}

# $1 starts with "MODE OWNER:GROUP ", for the other arguments.
give_directories() {
	local mode="${1%% *}" owner="${1#* }"
	shift
	chown -h "${owner%% *}" "$@" && chmod "$mode" "$@"
}
