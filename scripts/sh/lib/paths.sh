# Working as root in directories that another user may be able to change.

# Succeeds if nobody but root can change the file or directory $1.
only_root_writes() {
	[ -n "$(find "$1" -prune -user 0 ! -perm -020 ! -perm -002)" ]
}

# Changes into directory $1, making what is missing. It follows a link only
# where root alone can have put one. Use it in a subshell.
enter_directory() {
	local rest="${1#/}/" step expected
	cd -P "$root/" || return
	while [ -n "${rest#/}" ]; do
		step=${rest%%/*}
		rest=${rest#*/}
		expected=${PWD%/}/$step
		path_exists "./$step" || mkdir -m 755 "./$step" || return
		if only_root_writes .; then
			cd -P "./$step" || return
		elif ! cd -P "./$step" || [ "$PWD" != "$expected" ]; then
			warn "not following $expected, which a user other than root can redirect"
			return 1
		fi
	done
}

# Succeeds if root alone decides what the file $1 holds.
only_root_controls() {
	local path="$1"
	[ -f "$path" ] && [ ! -L "$path" ] || return
	only_root_writes "$path" || return
	while [ -n "$path" ]; do
		path=${path%/*}
		only_root_writes "$path/." || return
	done
}
