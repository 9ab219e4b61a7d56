# rpm's database. While an image is being built, rpm itself may not be in it.

# For %pre only.
is_upgrade() {
	[ "$first_argument" -gt 1 ]
}

installed_version() {
	rpm --query --queryformat '%{EVR}\n' "$package" 2>/dev/null | grep -v ' ' | head -n 1
}

# Prints the installed packages' paths, including all those beneath $1.
packaged_paths() {
	rpm --query --all --list --nodigest --nosignature 2>/dev/null | LC_ALL=C grep -F "$1/" || true
}

# Prints the digest with which the installed version shipped the file $1, if it did.
packaged_digest() {
	local digest path
	rpm --query --queryformat '[x%{FILEDIGESTS} %{FILENAMES}\n]' "$package" 2>/dev/null |
		grep -F " $1" | while read -r digest path; do
		if [ "$path" = "$1" ]; then
			printf '%s\n' "${digest#x}"
		fi
	done | head -n 1
}

# If the next version ships $1 as a config file, rpm has found a file that it
# did not write, and set one of the two aside. This puts the right one in place.
hand_over_config() (
	file=./${1##*/}
	[ -f "$root$1.rpmnew" ] || [ -f "$root$1.rpmorig" ] || return 0
	[ -n "$(packaged_digest "$1")" ] && enter_directory "${1%/*}" || return 0
	digest=$(read_value "$records/config$1")
	if [ -f "$file.rpmnew" ] && has_digest "$file" "$digest"; then
		rename_over "$file.rpmnew" "$file"
	elif [ -f "$file.rpmorig" ] && ! has_digest "$file.rpmorig" "$digest" &&
		has_digest "$file" "$(packaged_digest "$1")"; then
		rename_over "$file" "$file.rpmnew" || return
		rename_over "$file.rpmorig" "$file"
	fi
)

# For %postun, when the old files have gone.
replaced_by_ordinary_package() {
	[ ! -f "$prefix/ctl" ]
}

# There the scripts run on a build of the next system, and /opt and /var are not the machine's.
refuse_ostree() {
	[ ! -e /run/ostree-booted ] ||
		die "this package switches versions on the running system, which rpm-ostree does not allow"
}
