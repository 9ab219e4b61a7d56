# systemd: what it says of a unit.

manager_name() {
	echo systemd
}

# Fails in an image being built, a chroot, a system with another init, and one
# that is shutting down, where no version could pass a health check.
manager_answers() {
	[ -z "$root" ] && [ -d /run/systemd/system ] && [ -d /proc/1 ] || return
	among "$(systemctl is-system-running 2>/dev/null)" initializing starting running degraded maintenance
}

# Succeeds if the system lets a package do $2 to the unit $1.
policy_allows() {
	[ -x /usr/sbin/policy-rc.d ] || return 0
	/usr/sbin/policy-rc.d "$1" "$2" </dev/null >/dev/null 2>&1
	[ $? != 101 ]
}

# Prints the unit $1 as messages name it.
unit_name() {
	printf '%s\n' "${1%.service}"
}

# Prints "UNIT STATE PID RUN CRASHES FLAGS" for the unit $1, or for each instance
# of that template. FLAGS is enabled or disabled, then ",crashed" if it was
# stopped between a crash and its restart, ",forking" while a daemon has yet to
# fork, and ",unbounded" if a start can take for ever.
inspect_units() {
	local units="$1" unit
	case $1 in
	*@.service)
		units=$(systemctl list-units --all --full --plain --no-legend "${1%.service}*.service" |
			sed 's/^[^A-Za-z0-9]*//; s/ .*//')
		[ -n "$units" ] || printf '%s\n' "$1 stopped 0 - 0 disabled"
		;;
	esac
	for unit in $units; do
		systemctl show -p LoadState,ActiveState,SubState,UnitFileState,Type,Result,Job,MainPID,ControlPID,NRestarts \
			-p InvocationID,TriggeredBy,TimeoutStartUSec,ExecStart,ExecMainCode,ExecMainStatus \
			-p ExecMainStartTimestampMonotonic,ExecMainExitTimestampMonotonic,InactiveExitTimestampMonotonic \
			-p ActiveExitTimestampMonotonic,InactiveEnterTimestampMonotonic "$unit" | classify_unit "$unit"
	done
}

# Reads the properties of unit $1. An older systemd lacks some.
classify_unit() {
	local line value load='' active='' sub='' type='' result='' job='' pid=0
	local control=0 crashes=0 run='' triggered='' terminated='' state
	local enabled=disabled limit='' code=0 status=0 main_start=0 main_exit=0 began=0 left=0 ended=0
	while IFS= read -r line; do
		value=${line#*=}
		case $line in
		LoadState=*) load=$value ;;
		ActiveState=*) active=$value ;;
		SubState=*) sub=$value ;;
		UnitFileState=enabled*) enabled=enabled ;;
		Type=*) type=$value ;;
		Result=*) result=$value ;;
		Job=[1-9]*) job=queued ;;
		MainPID=*) pid=$value ;;
		ControlPID=*) control=$value ;;
		NRestarts=*) crashes=$value ;;
		InvocationID=*) run=$value ;;
		TriggeredBy=?*) triggered=yes ;;
		TimeoutStartUSec=infinity | TimeoutStartUSec=0) limit=,unbounded ;;
		ExecStart=*" ; code=killed ; status=15/TERM }") terminated=yes ;;
		ExecMainCode=*) code=$value ;;
		ExecMainStatus=*) status=$value ;;
		ExecMainStartTimestampMonotonic=*) main_start=$value ;;
		ExecMainExitTimestampMonotonic=*) main_exit=$value ;;
		InactiveExitTimestampMonotonic=*) began=$value ;;
		ActiveExitTimestampMonotonic=*) left=$value ;;
		InactiveEnterTimestampMonotonic=*) ended=$value ;;
		esac
	done
	[ "$type" != dbus ] || triggered=yes
	# One that is stopped before it forks has no main process to show that.
	[ -z "$terminated" ] || code=2
	[ "$active" != inactive ] || [ "$result" = success ] || enabled=$enabled,crashed
	[ "$type/$sub" != forking/start ] || enabled=$enabled,forking
	[ "$pid/$active" != 0/activating ] || pid=$control
	case $load/$type/$active/$sub/$job in
	/*) state=unknown ;;
	masked/*) state=masked ;;
	*/oneshot/*) state=job ;;
	*/auto-restart*/*) state=crashed ;;
	*/activating/*) state=starting ;;
	*/deactivating/* | */queued) state=changing ;;
	*/inactive/*) state=$(how_it_finished "$result/$code/$triggered" "$began" "$left" "$ended" "$main_exit") ;;
	*/failed/*) state=$(how_it_failed "$result/$status" "$main_start" "$left" "$main_exit") ;;
	*) state=running ;;
	esac
	printf '%s\n' "$1 $state $pid ${run:-$main_start} $crashes $enabled$limit"
}

# A unit that is told to stop leaves the active state before its process exits.
# One that ends by itself leaves it after. $1 is RESULT/EXIT-KIND/TRIGGERED. The
# others say when it began to start, left that state, ended, and lost its process.
how_it_finished() {
	case $1 in
	success/1/) [ "$3" -gt "$2" ] && [ "$3" -lt "$5" ] || { echo exited && return; } ;;
	# A SIGTERM that systemd did not send.
	success/2/) [ "$3" -le "$2" ] || [ "$3" -lt "$5" ] || { echo exited && return; } ;;
	# Without a main process, it ended by itself if it had nothing left to stop.
	success/0/) [ "$2" = 0 ] || { [ "$3" -gt "$2" ] && [ "$3" != "$4" ]; } || { echo exited && return; } ;;
	esac
	echo stopped
}

# The same for a failed unit. $1 is RESULT/STATUS. The others say when its process
# started, when it left the active state, and when the process exited.
how_it_failed() {
	case $1 in
	watchdog/* | oom-kill/*) echo crashed ;;
	# It was sent SIGTERM, perhaps while it was starting.
	signal/15 | signal/0 | exit-code/143) echo stopped ;;
	*) if [ "$3" -ge "$2" ] && [ "$3" -lt "$4" ]; then echo stopped; else echo crashed; fi ;;
	esac
}

# Succeeds if the unit $1, which is inactive, was not allowed to start. Otherwise someone has stopped it.
start_was_refused() {
	local properties unit
	properties=$(systemctl show -p LoadState,ConditionResult,AssertResult,ConditionTimestampMonotonic,AssertTimestampMonotonic "$1")
	case $properties in
	*LoadState=loaded*) ;;
	*) return 0 ;;
	esac
	for unit in Condition Assert; do
		case $properties in
		*"${unit}TimestampMonotonic=0"*) ;;
		*"${unit}Result=no"*) return 0 ;;
		esac
	done
	for unit in $(systemctl show -p Requires,Requisite,BindsTo "$1" | cut -d = -f 2-); do
		case $unit in
		*.service | *.socket | *.mount | *.device) systemctl --quiet is-active -- "$unit" || return 0 ;;
		esac
	done
	return 1
}

# Prints how the unit $1 last ended, if it has not started since.
describe_exit() {
	local result='' code='' status='' key value
	systemctl show -p Result,ExecMainCode,ExecMainStatus "$1" | {
		while IFS='=' read -r key value; do
			case $key in
			Result) result=$value ;;
			ExecMainCode) code=$value ;;
			ExecMainStatus) status=$value ;;
			esac
		done
		case $result/$code/$status in
		success/0/*) ;;
		exit-code/1/2[0-4][0-9]) echo "status $status, which systemd gives a program that it cannot start" ;;
		exit-code/1/* | success/1/*) echo "status $status" ;;
		signal/2/* | core-dump/3/* | success/2/*) echo "signal $status" ;;
		*) printf '%s\n' "$result" ;;
		esac
	}
}

# Prints the units that a stop or restart of unit $1 is passed on to.
dependents_of() {
	systemctl show -p RequiredBy,BoundBy,ConsistsOf "$1" | cut -d = -f 2-
}

# Succeeds if unit $1 is still the instance $2 that pkgtool 0.1 noted.
is_noted_instance() {
	[ "$(systemctl show -p MainPID "$1")" != MainPID=0 ] &&
		[ "$(systemctl show -p ExecMainStartTimestampMonotonic "$1")" = "ExecMainStartTimestampMonotonic=$2" ]
}
