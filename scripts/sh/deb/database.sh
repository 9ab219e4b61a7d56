# dpkg's database.

# For preinst only.
is_upgrade() {
	[ "$first_argument" = upgrade ]
}

installed_version() {
	dpkg-query --show --showformat='${Version}' "$package" 2>/dev/null || true
}

# Prints the installed packages' paths, including all those beneath $1.
packaged_paths() {
	LC_ALL=C dpkg-query --search "$(printf '%s\n' "$1" | sed 's/[][*?\\]/\\&/g')/*" 2>/dev/null |
		sed -n '/^diversion by /d; /^local diversion /d; s/^[^/]*: //p'
}

# Prints the digest with which the installed version shipped the file $1, if it did.
packaged_digest() {
	local line
	{
		dpkg-query --show --showformat='${Conffiles}\n' "$package" || true
		dpkg-query --control-show "$package" md5sums || true
	} 2>/dev/null | grep -F "${1#/}" | while IFS= read -r line; do
		case $line in
		" $1 "*" obsolete") ;;
		" $1 "*) printf '%s\n' "${line##* }" ;;
		*"  ${1#/}") printf '%s\n' "${line%% *}" ;;
		esac
	done | head -n 1
}

# If the next version makes $1 a conffile, dpkg would ask about a file that it
# did not write. An unedited one is brought up to date, so that it need not.
hand_over_config() (
	file=./${1##*/}
	[ -f "$root$1.dpkg-new" ] && enter_directory "${1%/*}" || return 0
	if has_digest "$file" "$(read_value "$records/config$1")"; then
		cp -RpP "$file.dpkg-new" "$records/next" || return
		rename_over "$records/next" "$file"
	fi
)

# For "postrm upgrade", when the old files are still there. A preinst of ours would have removed this.
replaced_by_ordinary_package() {
	[ -f "$state_dir/staged" ]
}
