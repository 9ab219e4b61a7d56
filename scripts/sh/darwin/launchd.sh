# launchd. A unit is a job's label.

manager_name() {
	echo launchd
}

# Fails when installing on a volume other than the running system's.
manager_answers() {
	[ -z "$root" ]
}

policy_allows() {
	true
}

# Prints the job $1 as messages name it.
unit_name() {
	printf '%s\n' "${1#"$identifier".}"
}

# Prints "UNIT STATE PID RUN CRASHES FLAGS" for the job $1. launchd does not say
# who ended a job, so one that exited well, or on SIGTERM, counts as stopped.
inspect_units() {
	local report pid runs last_exit state=stopped crashes=0
	if ! report=$(launchctl print "system/$1" 2>/dev/null); then
		printf '%s\n' "$1 stopped 0 - 0 enabled"
		return
	fi
	pid=$(job_field pid "$report") runs=$(job_field runs "$report")
	last_exit=$(job_field 'last (exit code|terminating signal)' "$report")
	case ${last_exit:-"(never exited)"} in
	"(never exited)" | 0 | 143 | *": 15") ;;
	*) state=crashed crashes=$((${runs:-2} - 1)) ;;
	esac
	[ -z "$pid" ] || state=running
	[ "$(job_setting "$1" kind)" != job ] || state=job
	printf '%s\n' "$1 $state ${pid:-0} ${runs:-0} $crashes enabled"
}

# Prints the setting $2 of the service whose label is $1.
job_setting() {
	local name
	for name in $(known_services); do
		[ "$(setting "$name" unit)" != "$1" ] || setting "$name" "$2"
	done
}

# Prints the first value in the report $2 whose name matches $1.
job_field() {
	printf '%s\n' "$2" | sed -nE "s/^[[:space:]]*$1 = //p" | head -n 1
}

# Prints how the job $1 last ended.
describe_exit() {
	launchctl print "system/$1" 2>/dev/null |
		sed -nE 's/^[[:space:]]*last (exit code|terminating signal) = ([^(].*)/\1 \2/p' | head -n 1
}

# One job's restart is never passed on to another.
dependents_of() {
	true
}

# Succeeds if job $1 is still the instance $2 that pkgtool 0.1 noted.
is_noted_instance() {
	local pid
	pid=$(inspect_units "$1" | cut -d ' ' -f 3)
	[ "$pid" != 0 ] && [ "$2" = "$pid/$(process_start "$pid" | tr -d ' ')" ]
}

# Prints the user and the directory for job $1's probes. Their stubs hold its environment.
unit_context() {
	printf '%s\n' "$2 -" /
}

# launchd reads a plist when its job is bootstrapped.
reload_units() {
	true
}

# Restarts the jobs from $2 on. Unloading first makes launchd read the new plist.
# A disabled job could not be loaded again, so that is restarted as it stands.
start_units() {
	local unit loaded=''
	shift
	for unit; do
		if unit_disabled "$unit"; then
			launchctl kickstart -k "system/$unit"
		else
			# If we are killed between the two, the job must not be taken for a stopped one.
			mark "$state_dir/due/$unit" && stop_unit "$unit" && loaded="$loaded $unit"
		fi
	done
	with_files_locked carry_added ""
	for unit in $loaded; do
		bootstrap_unit "$unit" && retry 25 has_started "$unit"
	done
}

has_started() {
	! inspect_units "$1" | grep -qF " stopped "
}

# A start is over when start_units returns, and counts its runs afresh.
run_before_start() {
	echo -
}

start_was_refused() {
	true
}

forget_crashes() {
	true
}

# bootstrap can fail for a moment after a job has been unloaded.
bootstrap_unit() {
	retry 25 launchctl bootstrap system "$(unit_path "$1")" 2>/dev/null ||
		launchctl bootstrap system "$(unit_path "$1")"
}

# bootout can return while the job is still stopping.
stop_unit() {
	local seconds
	seconds=$(job_setting "$1" stop_timeout)
	launchctl bootout "system/$1" 2>/dev/null
	retry $(((${seconds:-30} + 5) * 5)) unit_unloaded "$1"
}

unit_unloaded() {
	! launchctl print "system/$1" >/dev/null 2>&1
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

# On a first install, enables the job $1 and prints it, if the recipe's "start" $2 is yes.
preset_unit() {
	if [ "$2" = yes ]; then
		enable_unit "$1" >&2 || warn "could not enable $1"
		printf '%s\n' "$1"
	fi
}

# A daemon whose plist is installed loads at boot, unless an override disables it.
enable_unit() {
	! manager_answers || launchctl enable "system/$1"
}

# An override lasts while a job is dropped, so there is nothing to note of it.
enabled_instances() {
	true
}

# Deleting the plist is enough, and an override would outlive the product.
disable_unit() {
	rm -f "$root$(unit_path "$1")"
}

unit_disabled() {
	manager_answers && launchctl print-disabled system | grep -F "\"$1\" =>" | grep -qE '=> (disabled|true)'
}

unit_path() {
	printf '%s\n' "/Library/LaunchDaemons/$1.plist"
}

# Puts the plist $1 at $2. launchd has no directory of overrides, and Installer
# replaces the file at the next upgrade.
restore_unit() {
	[ -f "$root$2" ] && [ "$(file_sha256 "$1")" = "$(file_sha256 "$root$2")" ] && return 0
	cp "$1" "$state_dir/plist.new" && chmod 644 "$state_dir/plist.new" && rename_over "$state_dir/plist.new" "$root$2"
}

withdraw_unit() {
	true
}

# Makes the log $1 for a daemon that runs as user $2. A daemon that is not root
# could not make it.
create_log() (
	if path_exists "$root$1" || ! manager_answers; then
		return 0
	fi
	enter_directory "${1%/*}" && only_root_writes . || return 0
	umask 027
	: >"./${1##*/}" || return
	chown -h "$2" "./${1##*/}" || true
)
