# systemd. Each function acts on the loaded service's $unit.

# Fails in an image being built, a chroot, a system with another init, and one
# that is shutting down, where no version could pass a health check.
manager_running() {
	if [ -z "${online:-}" ]; then
		online=no
		if [ -z "$root" ] && [ -d /run/systemd/system ] && [ -d /proc/1 ] && ! systemd-detect-virt --quiet --chroot; then
			[ "$(systemctl is-system-running)" = stopping ] || online=yes
		fi
	fi
	[ "$online" = yes ]
}

policy_allows() {
	[ -x /usr/sbin/policy-rc.d ] || return 0
	/usr/sbin/policy-rc.d "$unit" "$1" </dev/null >/dev/null 2>&1
	[ $? != 101 ]
}

inspect_unit() {
	local line load='' active='' sub='' enabled='' policy='' limit=''
	for line in $(systemctl show "$unit" \
		-p LoadState -p ActiveState -p SubState -p UnitFileState -p MainPID \
		-p ExecMainStartTimestampMonotonic -p Restart -p StartLimitIntervalUSec); do
		case $line in
		LoadState=*) load=${line#*=} ;;
		ActiveState=*) active=${line#*=} ;;
		SubState=*) sub=${line#*=} ;;
		UnitFileState=*) enabled=${line#*=} ;;
		MainPID=*) unit_pid=${line#*=} ;;
		ExecMainStartTimestampMonotonic=*) unit_instance=${line#*=} ;;
		Restart=*) policy=${line#*=} ;;
		StartLimitIntervalUSec=*) limit=${line#*=} ;;
		esac
	done
	case $load/$active/$sub/$enabled/$policy/$limit in
	masked/*) unit_state=masked ;;
	*/activating/auto-restart*) unit_state=crashed ;;
	*/active/* | */activating/* | */reloading/* | */refreshing/*) unit_state=running ;;
	# systemd never gives up on such a unit, so it was stopped and exited badly.
	*/failed/*/on-failure/0 | */failed/*/always/0) unit_state=stopped ;;
	*/failed/*/enabled/*) unit_state=crashed ;;
	*) unit_state=stopped ;;
	esac
}

reload_units() {
	if manager_running && { [ -d "$state/services" ] || [ -n "$dropped" ]; }; then
		systemctl daemon-reload || warn "systemd did not reload its units"
	fi
}

restart_unit() {
	systemctl reset-failed "$unit" 2>/dev/null
	systemctl restart "$unit"
}

stop_unit() {
	if [ "$unit_state" != stopped ]; then
		systemctl stop "$unit" || return
	fi
	systemctl reset-failed "$unit" 2>/dev/null || true
}

enable_unit() {
	if [ "$(readlink "$root/etc/systemd/system/$unit")" = /dev/null ]; then
		return 0
	elif manager_running; then
		systemctl --quiet --no-reload enable "$unit"
	elif command -v systemctl >/dev/null; then
		systemctl --quiet --root="$root/" enable "$unit"
	else
		link_unit
	fi
}

# What systemctl enable would do, for an image that gets systemd later.
link_unit() {
	local key targets target
	while IFS='=' read -r key targets; do
		[ "$key" = WantedBy ] || continue
		for target in $targets; do
			make_directory "$root/etc/systemd/system/$target.wants" || return
			ln -sfn "/usr/lib/systemd/system/$unit" "$root/etc/systemd/system/$target.wants/$unit" || return
		done
	done <"$root/usr/lib/systemd/system/$unit"
}

# The unit file may be gone already, and then some versions of systemctl refuse.
disable_unit() {
	local link
	if command -v systemctl >/dev/null && [ "$(readlink "$root/etc/systemd/system/$unit")" != /dev/null ]; then
		systemctl --quiet --root="$root/" disable "$unit" 2>/dev/null
	fi
	for link in "$root"/etc/systemd/system/*.wants/"$unit"; do
		if [ -L "$link" ]; then
			rm -f "$link"
		fi
	done
}

# Succeeds if the unit $1 exists and is disabled.
unit_disabled() {
	[ "$(systemctl --root="$root/" is-enabled "$1" 2>/dev/null)" = disabled ]
}

# Runs ctl's command $1 in a unit of its own. systemd would expand a dollar sign in the path.
detach() {
	systemd-run --quiet --unit="$package-ctl-$1-$$" --description="Finish changing $package" \
		/bin/sh "$(printf '%s\n' "$state/ctl" | sed 's/\$/$$/g')" "$1"
}

start_waiter() {
	detach wait
}

start_deleter() {
	manager_running && detach delete-swept
}

# ctl status reports a failure. A failed unit would only be left lying about.
end_waiter() {
	exit 0
}
