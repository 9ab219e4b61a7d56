# Hooks. Package managers repeat scripts, and tell only the first whether this
# is an upgrade, so the event is written down until its after_* hook has passed.

# Sets old_version, which is empty for a first install. If an earlier event's
# hook never passed, the data is still that event's old version's.
begin_event() {
	local unfinished
	unfinished=$(read_value "$records/event")
	if [ -n "$unfinished" ]; then
		old_version=${unfinished#* }
	elif is_upgrade; then
		old_version=$(installed_version)
		old_version=${old_version:-unknown}
	else
		old_version=
	fi
}

record_event() {
	write_value "$records/event" "$version $old_version"
}

forget_event() {
	rm -f "$records/event"
	remove_if_empty "$records" "${records%/*}"
}

# Runs the hook function $1 if this is a first install.
on_install() {
	[ -n "$old_version" ] || run_hook "$1" "" "$version"
}

# Runs the hook function $1 if this is an upgrade, a downgrade or a reinstall.
on_upgrade() {
	[ -z "$old_version" ] || run_hook "$1" "$old_version" "$version"
}

# Runs $1 after a first install or $2 after an upgrade, once. The status is 3
# if $2 failed, which asks ctl to undo the swap.
finish_event() {
	local event
	event=$(read_value "$records/event")
	if [ "${event%% *}" != "$version" ]; then
		return 0
	fi
	old_version=${event#* }
	on_install "$1" || return 1
	on_upgrade "$2" || return 3
	forget_event
}

# Runs the hook function $1 with the old version $2 and the new version $3.
run_hook() (
	export OLD_VERSION="$2" NEW_VERSION="$3"
	unset BUNDLE
	if [ "$has_bundle" = yes ] && [ -d "$prefix/current" ]; then
		BUNDLE=$(cd -P "$prefix/current" && pwd)
		export BUNDLE
	fi
	"$1" </dev/null || die "the ${1#hook_} hook failed"
)

# After that hook the data is version $1's, so the way forward is an upgrade from there.
record_rollback() {
	old_version=$1
	record_event
}

# Runs the hook function $1 after a rollback from version $2 to $3, for the reason $4.
on_rollback() {
	export REASON="$4"
	run_hook "$1" "$2" "$3"
}
