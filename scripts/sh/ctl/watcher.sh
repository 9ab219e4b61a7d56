# The watcher, which drives in the background, outside the services.

# The service manager runs this before it starts a service, while "unsettled"
# exists. That is between the stop and the start of any restart, and at boot.
before_start() {
	with_files_locked carry_added ""
	# A watcher that is about to exit looks for this afterwards.
	: >"$state_dir/woken"
	ensure_watcher
}

ensure_watcher() {
	process_alive "$state_dir/waiter" || start_watcher 8>&- ||
		log "could not start the background job; when it is safe, run $prefix/ctl activate"
}

# Only the newest watcher goes on, and none that an older package started.
is_watcher() {
	local waiter
	waiter=$(read_value "$state_dir/waiter")
	[ "${waiter%% *}" = $$ ]
}

watch_services() {
	while [ -f "$state_dir/ctl" ] && note_process waiter; do
		rm -f "$state_dir/woken"
		relock watcher && drive watcher && is_watcher || break
		release_lock
		delete_swept
		linger || break
		if needs_polling && [ -e "$state_dir/unsettled" ]; then
			sleep 5
			is_watcher || break
		else
			! is_watcher || rm -f "$state_dir/waiter"
			[ -e "$state_dir/woken" ] && [ ! -e "$state_dir/waiter" ] || break
		fi
	done
	end_watcher
}
