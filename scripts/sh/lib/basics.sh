# Messages and small files.

warn() {
	printf '%s\n' "$package: $*" >&2
}

die() {
	warn "$@"
	exit 1
}

# Prints the first line of a file, or nothing if there is no such file.
read_value() {
	local line=
	if [ -f "$1" ]; then
		IFS= read -r line <"$1" || true
	fi
	printf '%s\n' "$line"
}

# Replaces file $1 with the text $2, whole or not at all, even if the power fails.
write_value() {
	make_lasting_directory "${1%/*}" || return
	printf '%s\n' "$2" >"$1.new" && flush_files "$1.new" || return
	mv -f "$1.new" "$1" && flush_files "${1%/*}"
}

# The same, unless the file holds that line already.
update_value() {
	{ [ -f "$1" ] && [ "$(read_value "$1")" = "$2" ]; } || write_value "$1" "$2"
}

# The same for a file that says all it has to say by existing.
mark() {
	[ -e "$1" ] || { make_lasting_directory "${1%/*}" && true >"$1" && flush_files "$1" "${1%/*}"; }
}

# Replaces file $1 with the text $2, which need not outlast a reboot.
note_value() {
	make_directory "${1%/*}" || return
	printf '%s\n' "$2" >"$1.$$" && mv -f "$1.$$" "$1"
}

# Unlike printf, this prints nothing for no lines.
print_lines() {
	[ -z "$1" ] || printf '%s\n' "$1"
}

make_directory() {
	[ -d "$1/" ] || (umask 022 && mkdir -p "$1")
}

# The same, so that it outlasts a power failure.
make_lasting_directory() {
	local directory="$1" parent="$1"
	set --
	until [ -d "$parent/" ]; do
		parent=${parent%/*}
		set -- "$@" "$parent/"
	done
	[ $# = 0 ] || { make_directory "$directory" && flush_files "$@"; }
}

remove_if_empty() {
	rmdir "$@" 2>/dev/null || true
}

# Unlike test -e, this counts a dangling link.
path_exists() {
	[ -e "$1" ] || [ -L "$1" ]
}

# Runs a command on the paths that standard input lists, one a line.
for_listed() {
	LC_ALL=C tr '\n' '\0' | xargs -0 "$@"
}

# The packaged ctl goes with the files, so removal uses the copy that it keeps.
# There is none if the package was never configured.
run_saved_ctl() {
	if [ -f "$state_dir/ctl" ]; then
		/bin/sh "$state_dir/ctl" "$1" "$package"
	fi
}

same_file() {
	# shellcheck disable=SC3013 # every /bin/sh that this meets has -ef
	[ "$1" -ef "$2" ]
}
