# Moving and linking files between trees in which users may own directories.
# Each step works from inside a directory that was reached through no link.

# Prints the line $1 as a path, with a colon after it to keep any final newline.
decode_path() {
	printf '%s:' "$1" | tr '\3' '\n'
}

# For the outermost of the listed paths in tree $1, prints what tree $2 has there:
#
#   free      nothing
#   both      a directory, as $1 has, whose entries are then listed too
#   lent      our link to it
#   taken     something else
#   blocked   a file or link in place of a directory above it
compare_trees() {
	local line path parent skip=none checked=. clear=yes kind
	# With the slash, a directory's entries sort straight after it.
	sed 's|$|/|' | sort | while IFS= read -r line; do
		line=${line%/}
		case $line in
		"$skip"/*) continue ;;
		*"$escaped_newline"*) path=$(decode_path "$line") ;;
		*) path=$line: ;;
		esac
		path=${path%:}
		if [ "${path%/*}" != "$checked" ]; then
			checked=${path%/*} parent=${path%/*} clear=yes
			while [ "$parent" != . ]; do
				! path_exists "$2/$parent" || is_directory "$2/$parent" || clear=no
				parent=${parent%/*}
			done
		fi
		if ! path_exists "$1/$path"; then
			continue
		elif [ "$clear" = no ]; then
			kind=blocked
		elif ! path_exists "$2/$path"; then
			kind=free
		elif is_directory "$1/$path" && is_directory "$2/$path"; then
			kind=both
		elif is_loan "$2/$path" "$1/$path"; then
			kind=lent
		else
			kind=taken
		fi
		[ "$kind" = both ] || skip=$line
		printf '%s\n' "$kind $line"
	done
}

is_directory() {
	[ -d "$1" ] && [ ! -L "$1" ]
}

# Prints the paths of kind $1 among compare_trees' lines in $2.
of_kind() {
	case $newline$2 in
	*"$newline$1 "*) printf '%s\n' "$2" | sed -n "s/^$1 //p" ;;
	esac
}

# Runs "$1 $2 $3 DIRECTORY NAME..." on the listed paths, many at a time.
by_directory() {
	local action="$1" from="$2" to="$3" directory='' path
	set --
	while IFS= read -r path; do
		case $path in
		*"$escaped_newline"*) path=$(decode_path "$path") ;;
		*) path=$path: ;;
		esac
		path=${path%:}
		if [ $# -ge 200 ] || { [ $# -gt 0 ] && [ "${path%/*}" != "$directory" ]; }; then
			"$action" "$from" "$to" "$directory" "$@" </dev/null || return
			set --
		fi
		directory=${path%/*}
		set -- "$@" "${path##*/}"
	done
	[ $# = 0 ] || "$action" "$from" "$to" "$directory" "$@"
}

# Changes into directory $3 of the tree $2. What is missing on the way is made
# like that in the tree $1, and listed in the file $4.
enter_tree() {
	local rest="${3#.}/" step path=. expected
	cd -P "$2" || return
	rest=${rest#/}
	while [ -n "$rest" ]; do
		step=${rest%%/*} rest=${rest#*/}
		path=$path/$step expected=$PWD/$step
		if ! path_exists "./$step"; then
			printf '%s\n' "$path" >>"$4" && copy_directory "$1/$path" "./$step" || return
		fi
		cd -P "./$step" && [ "$PWD" = "$expected" ] || return
	done
}

# Makes the directory $2, with the mode and owner of $1.
copy_directory() {
	local mode owner group
	mode_and_owner "$1" numeric | {
		read -r mode owner group && mkdir -m "$mode" "$2" || exit
		[ "$this_user" != 0 ] || chown -h "$owner:$group" "$2"
	}
}

# Runs the command $1, split into words, on each later argument with $2 before it, and then $3.
on_names() {
	local command="$1" before="$2" last="$3" name
	shift 3
	for name; do
		shift
		set -- "$@" "$before$name"
	done
	$command "$@" ${last:+"$last"}
}

# The actions for by_directory. Only root can reach where move_out puts files,
# and where move_into takes them from.
move_out() (
	from=$1 to=$2 directory=$3
	shift 3
	enter_tree "$from" "$to" "$directory" /dev/null && enter_tree "$from" "$from" "$directory" /dev/null || return
	on_names "mv -f" ./ "$to/$directory/" "$@"
)

move_into() (
	from=$1 to=$2 directory=$3
	shift 3
	enter_tree "$from" "$to" "$directory" /dev/null && on_names "mv -n" "$from/$directory/" . "$@"
)

# Here $1 and $2 are generations.
link_into() (
	from=$1 to=$2 directory=$3
	shift 3
	enter_tree "$versions/$from" "$versions/$to" "$directory" "$generations/$to/made" || return
	on_names "ln -s" "${versions#"$root"}/././$from${directory#.}/" . "$@"
)

# Removes from tree $1 the directories that are left empty, among compare_trees' lines in $2.
remove_merged() {
	of_kind both "$2" | sort -r | by_directory remove_names "$1" rmdir
}

# Here $2 is the command, rm or rmdir.
remove_names() (
	tree=$1 command=$2 directory=$3
	shift 3
	enter_tree "$tree" "$tree" "$directory" /dev/null && on_names "$command" ./ "" "$@" 2>/dev/null
	return 0
)
