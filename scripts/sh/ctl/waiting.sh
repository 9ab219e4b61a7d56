# Waiting. Stopping a service kills its jobs, and one of them may be running
# this upgrade. The work then passes to a waiter, outside the service.

# Our parent is the maintainer script, so the search for the job starts above it.
called_by_script() {
	caller=$(parent_process "$PPID")
	by_script=yes
}

# Succeeds if the services from survey_services cannot be interrupted now.
must_wait() {
	local name reason=
	for name in $dropped $stale; do
		load_service "$name"
		[ "$unit_state" = running ] || continue
		note_callers
		# shellcheck disable=SC2086 # a list of names
		if ! among "$name" $stale; then
			continue
		elif [ "$restart" = deferred ] || { [ "${by_script:-no}" = yes ] && scripts_hide_caller; }; then
			reason="the package manager to finish"
		elif service_busy; then
			reason="$service, which is busy"
		fi
	done
	if [ -n "$dropped$stale" ] && callers_alive; then
		reason="the job that started this"
	fi
	[ -n "$reason" ] || return
	write_value "$state/pending" "waiting for $reason"
	warn "waiting in the background for $reason, before interrupting:$dropped$stale"
}

# Prints process $1 and its ancestors, nearest first.
process_chain() {
	local pid="$1"
	while [ "${pid:-0}" -gt 1 ]; do
		printf '%s\n' "$pid"
		pid=$(parent_process "$pid")
	done
}

# Records the processes to wait for, if the loaded service led to this call. A
# job can leave the service's cgroup, but it keeps its parent.
note_callers() {
	local first chain pid
	for first in $(calling_processes); do
		chain=$(process_chain "$first")
		for pid in $chain; do
			if belongs_to_unit "$pid"; then
				list_job "$chain" >>"$state/callers"
				break
			fi
		done
	done
}

# The job is the nearest of the product's own processes in chain $1. Any above
# it are workers, which never exit. If the busy probe knows of the work, it has
# the last word, because then that nearest process may be a worker with threads.
list_job() {
	local pid jobs=1 inside=no
	if service_busy; then
		jobs=0
	fi
	for pid in $1; do
		if belongs_to_unit "$pid"; then
			inside=yes
		elif [ "$inside" = yes ]; then
			return
		fi
		if [ "$pid" = "$unit_pid" ]; then
			return
		elif [ "$inside" = yes ] && runs_product "$pid"; then
			[ "$jobs" -gt 0 ] || return
			jobs=0
		fi
		printf '%s\n' "$pid $(process_start "$pid")"
	done
}

# Succeeds if a process that file $1 lists is still alive.
listed_alive() {
	local pid started
	[ -f "$1" ] || return
	while read -r pid started; do
		if [ -n "$started" ] && [ "$(process_start "$pid")" = "$started" ]; then
			return 0
		fi
	done <"$1"
	return 1
}

callers_alive() {
	listed_alive "$state/callers"
}

hand_over() {
	start_waiter || warn "could not start the background job; when it is safe, run $prefix/ctl activate"
}

# Succeeds while the waiter must wait. Sets "obstacle" to what for, and
# "patience" to how many seconds that may take.
find_obstacle() {
	local name
	patience=3600
	if callers_alive; then
		obstacle="the job that started the upgrade"
		return 0
	elif package_manager_running; then
		obstacle="the package manager to finish"
		return 0
	fi
	survey_services ""
	for name in $dropped $stale; do
		load_service "$name"
		if service_busy; then
			obstacle="$service, which is busy" patience=$busy_timeout
			return 0
		fi
	done
	return 1
}

# Only the newest waiter goes on.
claim_wait() {
	write_value "$state/waiter" "$$ $(process_start $$)"
}

still_the_waiter() {
	local waiter
	waiter=$(read_value "$state/waiter")
	[ "${waiter%% *}" = $$ ]
}

await_quiet() {
	local previous='' since=0 now
	[ -f "$state/ctl" ] || end_waiter
	claim_wait || end_waiter
	while find_obstacle; do
		still_the_waiter || end_waiter
		now=$(date +%s)
		if [ "$obstacle" != "$previous" ]; then
			previous=$obstacle since=$now
			write_value "$state/pending" "waiting for $obstacle"
		elif [ $((now - since)) -gt "$patience" ]; then
			give_up_waiting
		fi
		sleep 0.5
	done
	# A job needs a moment to send its result.
	sleep 2
	still_the_waiter || end_waiter
	# A later version may have been installed meanwhile, and its ctl knows best.
	exec /bin/sh "$state/ctl" resume
}

# A restart stays pending. A removed product has nobody left to finish for it.
give_up_waiting() {
	if [ -z "$(unpacked_packages)" ]; then
		lock_state
		settle waited
	else
		warn "gave up waiting for $obstacle"
		rm -f "$state/callers"
		write_value "$state/pending" "gave up waiting for $obstacle; run $prefix/ctl activate"
	fi
	end_waiter
}

resume_after_wait() {
	lock_state
	if find_obstacle; then
		release_lock
		await_quiet
	fi
	settle waited
	end_waiter
}
