# Files on Linux.

rename_over() {
	mv -fT "$1" "$2"
}

# Makes $2 a tree of hard links to $1, or a copy where links cannot be made.
link_tree() {
	if ! cp -al "$1" "$2" 2>/dev/null; then
		rm -rf "${versions:?}/.new"
		cp -a "$1" "$2"
	fi
}

# Links or copies the files that $1 lists from here to the same paths in $2.
link_listed() {
	[ -s "$1" ] || return 0
	for_listed cp -Pl --parents -t "$2" <"$1" 2>/dev/null ||
		for_listed cp -Ppn --parents -t "$2" <"$1"
}

# Holds the clone in this directory to its manifest. A killed package manager
# leaves temporary files among the staged ones. In comm's output they are
# indented, and the missing files are not.
match_manifest() {
	local differences missing
	differences=$(find . | LC_ALL=C sort | LC_ALL=C comm -3 .pkgtool/manifest -) || return
	[ -n "$differences" ] || return 0
	missing=$(printf '%s\n' "$differences" | LC_ALL=C grep '^\.' | head -n 1)
	[ -z "$missing" ] || staged_file_missing "$missing" || return
	printf '%s\n' "$differences" | LC_ALL=C cut -f 2- | for_listed rm -rf
}

# A Linux package serves one architecture.
lay_own_side() {
	true
}

# Writes these files and directories to the disk. An older sync takes no operands, and writes everything.
flush_files() {
	sync "$@" 2>/dev/null || sync
}

# The same for a small tree, and for large ones.
flush_all() {
	find "$1" ! -type l -exec sync {} + 2>/dev/null || sync
}

flush_tree() {
	sync -f "$@" 2>/dev/null || sync
}

# Prints "MODE OWNER GROUP" of the file $1. With $2, they are numbers.
mode_and_owner() {
	if [ -n "${2:-}" ]; then
		stat -c '%a %u %g' "$1"
	else
		stat -c '%a %U %G' "$1"
	fi
}

# Prints "MODE OWNER GROUP PATH:" for each listed path.
describe_listed() {
	for_listed stat -c '%a %u %g %n:'
}

file_sha256() {
	local sum
	sum=$(sha256sum <"$1") || return
	printf '%s\n' "${sum%% *}"
}

file_md5() {
	local sum
	sum=$(md5sum <"$1") || return
	printf '%s\n' "${sum%% *}"
}

# A file that was moved keeps the SELinux label of where it was made.
relabel() {
	if [ -z "$root" ] && command -v restorecon >/dev/null; then
		restorecon "$1" || true
	fi
}

# Some file systems and containers cannot store capabilities. The program is
# still of use to root, so that does not fail the install.
set_capabilities() {
	setcap "$1" "$2" || warn "could not give $2 the capabilities $1"
}

clear_capabilities() {
	setcap -r "$1" 2>/dev/null || true
}

# Takes the lock $1. Only root can open it, so no user can hold it. A system
# without flock has no systemd, and so no watcher to keep out.
take_lock() {
	make_lasting_directory "$state_dir" || return
	command -v flock >/dev/null || return 0
	[ -e "$state_dir/$1" ] || (umask 077 && : >>"$state_dir/$1") || return
	exec 8>>"$state_dir/$1"
	flock 8 || return
	# The holder may have finished a removal, and deleted the lock.
	[ -e "$state_dir/$1" ] || take_lock "$1"
}

release_lock() {
	exec 8>&-
}
