# Deciding. These functions read nothing but their arguments and input, and
# change nothing. Times are in hundredths of a second.

# Prints the one thing to do next. $1 is the active generation's standing:
#
#   trial      not yet good or failed
#   checking   good, but its services have yet to show that they started
#   good, failed
#   leaving    failed, and there is a generation to go back to
#
# $2 is "frozen" while a swap or an installation is unfinished. Each line of
# input is a service:
#
#   UNIT
#   STATE      running, starting, changing, crashed, exited, stopped, masked, job, unknown
#   PLACE      new (it runs this generation), old, due (it is owed a start), dropped
#   POLICY     auto, deferred, never
#   RESULT     its progress on this generation: see next_progress
#   BASELINE   how it ran before: healthy, unhealthy, crashing, none; suspect (its
#              health alone failed the installed generation); outage (and then
#              failed on the one before as well)
#   AGE        of its process
#
# The answers are interrupt UNIT..., accept, reject KIND UNIT..., roll-back,
# try-again UNIT, await (a first verdict), watch, watch-slowly and rest.
decide() {
	local standing="$1" unit state place policy result baseline age
	local stops='' restarts='' regressions='' cause=unhealthy outage=''
	local undecided='' timed='' ailing='' passed='' daemons=''
	while read -r unit state place policy result baseline age; do
		if [ "$place" = dropped ]; then
			stops="$stops $unit"
			continue
		elif needs_start "$state" "$place" "$policy" "$result"; then
			restarts="$restarts $unit"
		fi
		[ "$state" = job ] || daemons=yes
		if is_regression "$result" "$baseline"; then
			regressions="$regressions $unit"
			[ "$result" = unhealthy ] || cause=broken
		fi
		case $state/$place/$result/$baseline in
		job/* | masked/* | stopped/*) ;;
		changing/* | unknown/* | starting/old/* | */asked/*) undecided=yes ;;
		*/old/* | */due/*) ;;
		running/new/unhealthy/suspect) outage=$unit ;;
		*/passed/*) passed=yes ;;
		*/up/*) timed=yes ;;
		*/outage) ailing=blocking ;;
		exited/*) ;;
		*/unhealthy/* | */crashed/* | */refused/*) ailing=${ailing:-excused} ;;
		# Nothing hangs on the first check of a service that was failing already.
		*/unhealthy | */crashing) if [ "$age" -ge 200 ]; then timed=yes; else undecided=yes; fi ;;
		*) undecided=yes ;;
		esac
	done
	if [ "$standing" = leaving ]; then
		echo roll-back
	elif [ -n "$outage" ] && [ -z "$undecided" ]; then
		echo "try-again $outage"
	elif [ "$standing" = trial ] && [ -n "$regressions" ]; then
		printf '%s\n' "reject $cause$regressions"
	elif [ "$2" = frozen ] && [ -n "$stops" ]; then
		printf '%s\n' "interrupt$stops"
	elif [ "$2" = frozen ]; then
		if [ "$standing" = trial ] && [ -n "$undecided$timed" ]; then echo watch; else echo rest; fi
	elif [ -n "$stops$restarts" ]; then
		printf '%s\n' "interrupt$stops$restarts"
	else
		conclude "$standing" "$undecided" "$timed" "$ailing" "$passed" "$daemons"
	fi
}

# The rest of decide, when no service needs a restart and none has regressed.
conclude() {
	local standing="$1" undecided="$2" timed="$3" ailing="$4" passed="$5" daemons="$6"
	if [ "$standing" != trial ] && [ "$standing" != checking ]; then
		echo rest
	elif [ -n "$undecided" ]; then
		echo await
	elif [ "$standing" = checking ] || [ -z "$daemons" ]; then
		echo accept
	elif [ -n "$timed" ]; then
		echo watch
	elif [ -n "$passed" ] && [ "$ailing" != blocking ]; then
		echo accept
	elif [ -n "$ailing" ]; then
		echo watch-slowly
	else
		echo rest
	fi
}

# Succeeds if a service in state $1 and place $2, with policy $3 and result $4,
# is to be started from the active generation.
needs_start() {
	case $1/$2/$3/$4 in
	*/never/* | */asked | */refused) false ;;
	running/old/* | starting/old/* | crashed/old/*) true ;;
	stopped/due/* | exited/due/* | crashed/due/* | job/due/*) true ;;
	*) false ;;
	esac
}

# Succeeds if result $1 is worse than baseline $2.
is_regression() {
	case $1/$2 in
	*/none | */crashing) false ;;
	crashed/* | refused/*) true ;;
	unhealthy/healthy) true ;;
	*) false ;;
	esac
}

# Prints a service's progress on the active generation, after one more look at it:
#
#   RESULT RUN CRASHES HEALTHY-SINCE FAILING-SINCE FAILED-PROBES
#
# RESULT is "before" (RUN is from before the swap), "asked" (we asked for a start
# after RUN), "starting", "up" (it has been healthy), "passed" (for long enough),
# "unhealthy", "crashed" or "refused".
#
# $1 is the progress so far. $2 is "STATE RUN CRASHES AGE HEALTH", in which HEALTH
# is pass, fail or none. $3 is "NOW TIMEOUT STABLE-FOR".
next_progress() {
	# shellcheck disable=SC2086 # lists of words
	set -- $1 $2 $3
	local result="$1" last_run="$2" last_crashes="$3" since="$4" failing="$5" failures="$6"
	local state="$7" run="$8" crashes="$9" age="${10}" health="${11}" now="${12}" timeout="${13}" stable="${14}"
	# The count of crashes starts again at each boot.
	[ "${run%%/*}" = "${last_run%%/*}" ] || last_crashes=0
	if [ "$run" = "$last_run" ] && { [ "$result" = before ] || [ "$result" = asked ]; }; then
		[ "$result/$state" != asked/running ] || result=refused
		crashes=$last_crashes
	elif [ "$state" = crashed ] || [ "$state" = exited ]; then
		result=crashed since=0 failing=0 failures=0
	elif [ "$run" != "$last_run" ] || [ "$result" != refused ]; then
		if [ "$run" != "$last_run" ]; then
			if [ "$crashes" -gt "$last_crashes" ] && [ "$result" != before ]; then
				result=crashed
			else
				result=starting
			fi
			since=0 failing=0 failures=0
		fi
		if [ "$health" = pass ]; then
			failing=0 failures=0
			[ "$since" != 0 ] || since=$now
			if [ $((now - since)) -ge "$stable" ] && [ "$age" -ge "$stable" ]; then
				result=passed
			elif [ "$result" != crashed ]; then
				result=up
			fi
		elif [ "$health" = fail ]; then
			[ "$failing" != 0 ] || failing=$now
			# One probe, however slow, proves nothing.
			if [ "$failures" != 0 ] && [ $((now - failing)) -ge "$timeout" ]; then
				result=unhealthy since=0
			elif [ "$result" = passed ]; then
				result=up
			fi
			failures=1
		fi
	fi
	printf '%s\n' "$result $run $crashes $since $failing $failures"
}

# Prints the baseline that result $1 stands for, if any.
baseline_from() {
	case $1 in
	up | passed) echo healthy ;;
	unhealthy) echo unhealthy ;;
	crashed | refused) echo crashing ;;
	esac
}

# Succeeds if baseline $1 is better than baseline $2.
is_improvement() {
	case $1/$2 in
	*/none | healthy/* | unhealthy/crashing) true ;;
	*) false ;;
	esac
}
