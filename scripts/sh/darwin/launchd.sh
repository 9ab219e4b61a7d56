# launchd. Each function acts on the loaded service, whose label is $unit.

# Fails when installing on a volume other than the running system's.
manager_running() {
	[ -z "$root" ]
}

policy_allows() {
	true
}

inspect_unit() {
	local report last_exit
	unit_state=stopped unit_pid=0 unit_instance=
	report=$(launchctl print "system/$unit" 2>/dev/null) || return 0
	unit_pid=$(printf '%s\n' "$report" | sed -n 's/^[[:space:]]*pid = //p' | head -n 1)
	last_exit=$(printf '%s\n' "$report" | sed -nE 's/^[[:space:]]*last (exit code|terminating signal) = //p' | head -n 1)
	if [ -n "$unit_pid" ]; then
		unit_state=running
		unit_instance=$unit_pid/$(process_start "$unit_pid" | tr -d ' ')
	elif [ "${last_exit:-0}" != 0 ] && [ "$last_exit" != "(never exited)" ]; then
		unit_state=crashed
	fi
}

# launchd reads a plist when its job is bootstrapped.
reload_units() {
	true
}

# Unloading first makes launchd read the new plist. A disabled job could not be
# loaded again, so that is restarted as it stands.
restart_unit() {
	if unit_disabled "$unit"; then
		launchctl kickstart -k "system/$unit" || return
	else
		stop_unit && bootstrap_unit || return
	fi
	retry 25 unit_running
}

unit_running() {
	inspect_unit
	[ "$unit_state" = running ]
}

# bootstrap can fail for a moment after a job has been unloaded.
bootstrap_unit() {
	local plist="/Library/LaunchDaemons/$unit.plist"
	retry 25 launchctl bootstrap system "$plist" 2>/dev/null || launchctl bootstrap system "$plist"
}

# bootout can return while the job is still stopping.
stop_unit() {
	launchctl bootout "system/$unit" 2>/dev/null
	retry $(((stop_timeout + 5) * 5)) unit_unloaded
}

unit_unloaded() {
	! launchctl print "system/$unit" >/dev/null 2>&1
}

# Tries a command up to $1 times, five times a second.
retry() {
	local tries="$1"
	shift
	until "$@"; do
		tries=$((tries - 1))
		[ "$tries" -gt 0 ] || return
		sleep 0.2
	done
}

# A daemon whose plist is installed loads at boot, unless an override disables it.
enable_unit() {
	! manager_running || launchctl enable "system/$unit"
}

# Deleting the plist is enough, and an override would outlive the product.
disable_unit() {
	true
}

unit_disabled() {
	manager_running && launchctl print-disabled system | grep -F "\"$1\" =>" | grep -qE '=> (disabled|true)'
}

# Makes the log $1 for a daemon that runs as user $2. A daemon that is not root
# could not make it.
create_log() (
	if path_exists "$root$1" || ! manager_running; then
		return 0
	fi
	enter_directory "${1%/*}" && only_root_writes . || return 0
	umask 027
	: >"./${1##*/}" || return
	chown -h "$2" "./${1##*/}" || true
)

# A job of its own has its own process group, which stopping the daemon spares.
start_waiter() {
	local label="$identifier.pkgtool-waiter.$$" plist="$state/waiter.plist"
	cat >"$plist" <<END_OF_PLIST || return
<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>$label</string>
<key>ProgramArguments</key><array><string>/bin/sh</string><string>$(xml_text "$state/ctl")</string><string>wait</string></array>
<key>EnvironmentVariables</key><dict><key>PKGTOOL_WAITER</key><string>$label</string></dict>
<key>StandardErrorPath</key><string>$(xml_text "$state/waiter.log")</string>
<key>RunAtLoad</key><true/>
</dict></plist>
END_OF_PLIST
	launchctl bootstrap system "$plist"
}

# The sweep that follows a restart is in the waiter already.
start_deleter() {
	false
}

xml_text() {
	printf '%s\n' "$1" | sed -e 's/&/\&amp;/g' -e 's/</\&lt;/g' -e 's/>/\&gt;/g'
}

end_waiter() {
	release_lock
	[ -z "${PKGTOOL_WAITER:-}" ] || launchctl bootout "system/$PKGTOOL_WAITER"
	exit 0
}
