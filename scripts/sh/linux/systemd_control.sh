# systemd: starting, stopping and enabling.

reload_units() {
	if manager_running; then
		systemctl daemon-reload || warn "systemd did not reload its units"
	fi
}

# Asks for a $1, start or restart, of the other arguments. One request for them
# all restarts only once a unit that requires another. How it ends is observed.
start_units() {
	local verb="$1"
	shift
	forget_crashes "$@"
	systemctl --no-block "$verb" "$@"
}

# Prints what to record as the run before a start, given that run $1.
run_before_start() {
	printf '%s\n' "$1"
}

forget_crashes() {
	systemctl reset-failed "$@" 2>/dev/null || true
}

# Stops the unit $1, whose state is $2.
stop_unit() {
	[ "$2" = stopped ] || systemctl stop "$1" || return
	forget_crashes "$1"
}

# On a first install, enables the unit $1 if the system's presets agree, and
# prints what is then to be started. $2 is the recipe's "start".
preset_unit() {
	local file instance="$1"
	file=$root$(unit_path "$1")
	[ "$(readlink "$root/etc/systemd/system/$1")" != /dev/null ] || return 0
	case $1 in
	*@.service)
		instance=$(sed -n 's/^DefaultInstance *= *//p' "$file" 2>/dev/null | tail -n 1)
		[ -n "$instance" ] || return 0
		instance=${1%.service}$instance.service
		;;
	esac
	if ! command -v systemctl >/dev/null; then
		[ "$2" = no ] || link_unit "$1" "$instance"
	else
		systemctl --quiet --root="$root/" --preset-mode=enable-only preset "$1" >&2 || warn "could not enable $1"
		[ "$2" = no ] || unit_disabled "$instance" || printf '%s\n' "$instance"
	fi
}

enable_unit() {
	if command -v systemctl >/dev/null; then
		systemctl --quiet --root="$root/" enable "$1"
	fi
}

# What systemctl enable would do for the unit $1 under the name $2, in an image that gets systemd later.
link_unit() {
	local key targets target
	while IFS='=' read -r key targets; do
		[ "$key" = WantedBy ] || continue
		for target in $targets; do
			make_directory "$root/etc/systemd/system/$target.wants" || return
			ln -sfn "$(unit_path "$1")" "$root/etc/systemd/system/$target.wants/$2" || return
		done
	done <"$root$(unit_path "$1")"
}

# Prints the links that enable the unit $1, or instances of that template.
enabling_links() {
	local link
	for link in "$root"/etc/systemd/system/*.wants/"${1%.service}"* "$root"/etc/systemd/system/*.requires/"${1%.service}"*; do
		case $1/${link##*/} in
		"$1/$1" | *@.service/*.service) [ ! -L "$link" ] || printf '%s\n' "$link" ;;
		esac
	done
}

enabled_instances() {
	enabling_links "$1" | sed 's|.*/||' | sort -u
}

# The unit file may be gone already, and then some versions of systemctl refuse.
disable_unit() {
	local link
	if command -v systemctl >/dev/null && [ "$(readlink "$root/etc/systemd/system/$1")" != /dev/null ]; then
		systemctl --quiet --root="$root/" disable "$1" 2>/dev/null
	fi
	enabling_links "$1" | while IFS= read -r link; do
		rm -f "$link"
	done
}

# Succeeds if the unit $1 exists and is disabled.
unit_disabled() {
	[ "$(systemctl --root="$root/" is-enabled "$1" 2>/dev/null)" = disabled ]
}

unit_path() {
	printf '%s\n' "/usr/lib/systemd/system/$1"
}

# Makes systemd use the file $1 in place of the packaged $2, and prints where that
# took a copy. There it outranks the package's, and keeps drop-ins and enablement.
restore_unit() {
	local override="$root/usr/local${2#/usr}"
	if [ -f "$root$2" ] && [ "$(file_sha256 "$1")" = "$(file_sha256 "$root$2")" ]; then
		return 0
	elif path_exists "$override" && ! is_restored_unit "$override"; then
		warn "leaving $override alone, which is not ours"
		return 0
	fi
	claim_restored "$override" || return
	write_value "$override" "# Restored by pkgtool for a rollback. The next upgrade deletes this file.$newline$(cat "$1")"
	relabel "$override"
}

is_restored_unit() {
	[ ! -L "$1" ] && [ -f "$1" ] && grep -q '^# Restored by pkgtool for a rollback' "$1"
}

# Deletes $1 if restore_unit made it. Links that enabled it then lead to the packaged unit.
withdraw_unit() {
	local link packaged
	is_restored_unit "$1" || return 0
	packaged=$(unit_path "${1##*/}")
	enabling_links "${1##*/}" | while IFS= read -r link; do
		[ "$(readlink "$link")" != "${1#"$root"}" ] || ln -sfn "$packaged" "$link"
	done
	rm -f "$1"
	flush_files "${1%/*}"
	case $1 in
	*.d/*.conf) remove_if_empty "${1%/*}" ;;
	esac
}

# The watcher gets a unit of its own. systemd would expand a dollar sign in the
# path. Before version 220 systemd-run never blocks, and has no flag to say so.
start_watcher() {
	set -- --quiet --unit="$package-ctl-watch-$$-$(clock)" --description="Finish changing $package" \
		/bin/sh "$(printf '%s\n' "$state_dir/ctl" | sed 's/\$/$$/g')" watch
	systemd-run --no-block "$@" 2>/dev/null || systemd-run "$@"
}

# Each service's drop-in has systemd run "ctl before-start", at boot as at any other time.
needs_polling() {
	false
}

watch_at_boot() {
	true
}

# ctl status reports a failure. A failed unit would only be left lying about.
end_watcher() {
	exit 0
}
