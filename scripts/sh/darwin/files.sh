# Files on macOS, whose tools are BSD's.

rename_over() {
	if [ -d "$2" ] && [ ! -L "$2" ]; then
		warn "$2 is a directory"
		return 1
	fi
	mv -fh "$1" "$2"
}

# Makes $2 a tree of hard links to $1. pax copies what it cannot link.
link_tree() (
	make_directory "$2" && cd "$1" || return
	find . ! -type l | pax -rwdl -pe "$2" || return
	# link(2) follows symbolic links here, so those are copied.
	find . -type l | pax -rwd -pe "$2"
)

# Links or copies the files that $1 lists from here to the same paths in $2.
link_listed() {
	local path
	while IFS= read -r path; do
		[ -L "$path" ] || printf '%s\n' "$path"
	done <"$1" | pax -rwdlk -pe "$2" || return
	pax -rwdk -pe "$2" <"$1"
}

# Holds the clone in this directory to its manifest. The file system may list a
# name in another Unicode form, so the names are looked up and not compared.
match_manifest() {
	local path
	while IFS= read -r path; do
		path_exists "$path" || staged_file_missing "$path" || return
	done <.pkgtool/manifest
}

# In a clone of a universal bundle, adds the files for this machine's processor.
# Under Rosetta uname names the wrong one.
lay_own_side() {
	local side=amd64
	if [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then
		side=arm64
	fi
	if [ -d ".pkgtool/arch/$side" ]; then
		link_tree ".pkgtool/arch/$side" "$PWD" || return
	fi
	rm -rf .pkgtool/arch
}

# The shell has no way to flush less than everything.
flush_files() {
	sync
}

flush_all() {
	sync
}

flush_tree() {
	sync
}

# Prints "MODE OWNER GROUP" of the file $1. With $2, they are numbers.
mode_and_owner() {
	if [ -n "${2:-}" ]; then
		stat -f '%Mp%Lp %u %g' "$1"
	else
		stat -f '%Mp%Lp %Su %Sg' "$1"
	fi
}

# Prints "MODE OWNER GROUP PATH:" for each listed path.
describe_listed() {
	for_listed stat -f '%Mp%Lp %u %g %N:'
}

file_sha256() {
	local sum
	sum=$(shasum -a 256 <"$1") || return
	printf '%s\n' "${sum%% *}"
}

file_md5() {
	md5 -q <"$1"
}

# macOS has no SELinux labels, file capabilities, fapolicyd or needrestart.
relabel() {
	true
}

set_capabilities() {
	true
}

clear_capabilities() {
	true
}

trust_generation() {
	true
}

distrust_generation() {
	true
}

hold_off_restarters() {
	true
}

# Takes the lock $1. shlock breaks one whose process has gone. The name is particular
# to this boot, so that a reused process ID cannot keep a lock from before it alive.
take_lock() {
	lock=$state_dir/$1.$this_boot
	until make_directory "$state_dir" && shlock -f "$lock" -p $$; do
		[ -w "$state_dir" ] || return
		sleep 0.2
	done
	trap release_lock EXIT
}

release_lock() {
	if [ "$(read_value "${lock:-}")" = $$ ]; then
		rm -f "$lock"
	fi
}
