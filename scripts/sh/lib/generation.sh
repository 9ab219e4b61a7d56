# What the scripts and ctl both know of generations.

current_generation() (
	if cd -P "$prefix/current" 2>/dev/null; then
		printf '%s\n' "${PWD##*/}"
	fi
)

# Prints the rest of each line of kind $1 in the description $2.
described() {
	local kind fields
	[ -f "$2" ] || return 0
	while read -r kind fields; do
		if [ "$kind" = "$1" ]; then
			printf '%s\n' "$fields"
		fi
	done <"$2"
}

# Copies what is installed of package $1, outside the bundle, to the directory $2.
# The input is its description.
copy_definitions() {
	local kind path
	make_directory "$2" && cat >"$2/description" || return
	[ "$has_bundle" = yes ] || return 0
	if [ -d "$prefix/.packages/$1/defaults" ]; then
		cp -Rp "$prefix/.packages/$1/defaults" "$2/" || return
	fi
	while read -r kind path; do
		if [ "$kind" = unit ] && [ -f "$root$path" ]; then
			make_directory "$2/units${path%/*}" && cp "$root$path" "$2/units$path"
		elif [ "$kind" = launcher ] && [ -f "$prefix/bin/$path" ]; then
			make_directory "$2/launchers" && cp "$prefix/bin/$path" "$2/launchers/"
		fi || return
	done <"$2/description"
}

# Notes that the config file $1 is about to exist for the first time, so that a
# rollback can take it away. The colon keeps a final space.
note_new_config() {
	if [ -L "$prefix/current" ] && [ ! -f "$records/config$1" ] && ! path_exists "$root$1"; then
		printf '%s\n' "$(read_value "$state_dir/serial") $package $1:" >>"$state_dir/new-configs"
		flush_files "$state_dir/new-configs" "$state_dir"
	fi
}

is_restored_launcher() {
	[ -L "$1" ] || return
	case $(readlink "$1") in
	"${generations#"$root"}"/*) true ;;
	*) false ;;
	esac
}

# Deletes the unit or launcher that a rollback put at $1, unless it is now someone else's.
withdraw_restored() {
	if is_restored_launcher "$1"; then
		rm -f "$1"
	else
		withdraw_unit "$1"
	fi
}

withdraw_all_restored() {
	local path
	[ -f "$state_dir/restored" ] || return 0
	while IFS= read -r path; do
		withdraw_restored "$path"
	done <"$state_dir/restored"
	rm -f "$state_dir/restored"
}
