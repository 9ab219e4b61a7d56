# The state, in $prefix/.state. Later releases may add files and fields, which
# this one passes over. Any other change needs a new number in "format".
#
#   ctl               a copy of this program, which outlives the package
#   log               a line for each decision
#   packages/NAME     the description of each configured package
#   removed/NAME      it is being removed
#   serial            the number of the newest generation
#   staged            the generation that was cloned from the installed files
#   previous          the generation that was active before the last swap
#   swaps             "BOOT TIME GEN": what a process runs that started after TIME
#   starts/UNIT       "RUN GEN" of a daemon that had yet to fork at a swap
#   unpacking         the boot in which an unfinished upgrade began
#   swapping          a swap has begun; "hooks" until its hooks have passed
#   aligned           the generation whose units and config are in place
#   restored          the units and launchers that we put back for it
#   new-configs       "SERIAL PACKAGE PATH:" of config files, from when they first came
#   rolled-back       "FROM TO" of a rollback whose hook has yet to run
#   unsettled         a start of a service may give ctl something to do
#   good/GEN          GEN passed its trial
#   failed/GEN        why GEN must not be activated again
#   baselines/UNIT    how it ran before the active generation
#   due/UNIT          it is owed a start; "crashed" if that lapses when someone stops it
#   left/NAME         what was enabled and running of a service when it was dropped
#   gave-up           the action that the watcher waited too long for
#   failure, pending  for ctl status: the last failure, and what a restart waits for
#   callers, driver, waiter   "PID START" of the jobs, the script and the watcher
#   migration/        the files of an ordinary package, until they are unused
#   services/NAME/
#     settings        the service's line of the description
#     since           "BOOT TIME" at which it became ours
#     introduced      it has had its first install
#     dropped         it is to be stopped
#   generations/GEN/
#     packages/NAME/  copies of the description, units, launchers and defaults
#     progress/UNIT   see next_progress
#     worked          it was working when it was replaced
#     checking        it is good, and services are being started from it
#     suspects/UNIT, retried    it failed on health alone; it has had its second trial
#     made, hooked    the paths that its hooks made, and when
#     lent, deleted, borrows, emptied, named, released    see carry_added

lock_state() {
	local format
	[ "$this_user" = 0 ] || [ -n "$root" ] || die "only root can do that"
	take_lock lock || die "cannot lock $state_dir"
	format=$(read_value "$state_dir/format")
	case $format in
	1) ;;
	"") write_value "$state_dir/format" 1 || exit ;;
	*) die "$state_dir has format $format, which only a newer package can read" ;;
	esac
	notice_reboot || exit
}

# Records that package $1 is unpacked, and what it holds.
register_package() {
	local description
	description=$(cat "$prefix/.packages/$1/description") || return
	# Any watcher is an older ctl's, or is waiting for what has now changed.
	rm -f "$state_dir/waiter" "$state_dir/aligned" "$state_dir/removed/$1"
	[ -f "$state_dir/swaps" ] || adopt_released_state || return
	if [ ! -f "$state_dir/ctl" ] || [ "$(file_sha256 "$prefix/ctl")" != "$(file_sha256 "$state_dir/ctl")" ]; then
		cp "$prefix/ctl" "$state_dir/ctl.new" && flush_files "$state_dir/ctl.new" || return
		mv -f "$state_dir/ctl.new" "$state_dir/ctl" && flush_files "$state_dir" || return
	fi
	write_value "$state_dir/packages/$1" "$description"
}

# Takes over from the ctl of pkgtool 0.1, which kept marks for each service
# where we keep "swaps", "due" and baselines.
adopt_released_state() {
	local current name record unit instance generation oldest file
	current=$(current_generation)
	oldest=${current:-unversioned}
	for file in "$versions"/*/.pkgtool/manifest.kept; do
		[ ! -f "$file" ] || mv "$file" "${file%.kept}" || return
	done
	# That ctl lends nothing, so a link that it did not make is no deletion.
	rm -f "$generations"/*/lent
	for name in $(known_services); do
		record=$state_dir/services/$name unit=$(setting "$name" unit)
		if [ -f "$record/running" ] && read -r instance generation <"$record/running" && manager_running; then
			! is_noted_instance "$unit" "$instance" || oldest=$generation
		fi
		[ ! -e "$record/owed" ] || mark "$state_dir/due/$unit" || return
		[ ! -e "$record/proven" ] || write_value "$state_dir/baselines/$unit" healthy || return
	done
	note_swap "${current:-unversioned}" "$oldest" || return
	observe | note_baselines
	for name in $(known_services); do
		# The new version's config is in place by now, and may be what failed the probe.
		file=$state_dir/baselines/$(setting "$name" unit)
		[ ! -e "$state_dir/services/$name/proven" ] || [ "$(read_value "$file")" != unhealthy ] ||
			write_value "$file" healthy
	done
	rm -f "$state_dir"/services/*/running "$state_dir"/services/*/owed "$state_dir"/services/*/checked \
		"$state_dir"/services/*/proven "$state_dir/probe-output"
}

# Prints the names in directory $1. Ours hold no spaces.
names_in() {
	local path
	for path in "$1"/*; do
		if [ -e "$path" ]; then
			printf '%s\n' "${path##*/}"
		fi
	done
}

# Prints the packages whose files are on disk.
unpacked_packages() {
	local path
	for path in "$prefix"/.packages/*/description; do
		path=${path%/description}
		[ ! -f "$path/description" ] || printf '%s\n' "${path##*/}"
	done
}

# Prints the lines of kind $1 in the descriptions of the packages that are here to stay.
live_described() {
	local name
	for name in $(unpacked_packages); do
		[ -e "$state_dir/removed/$name" ] || described "$1" "$prefix/.packages/$name/description"
	done
}

# Succeeds if package $1 is here to stay, or another has taken its place.
package_wanted() {
	# shellcheck disable=SC2046 # a list of names
	{ [ -f "$prefix/.packages/$1/description" ] && [ ! -e "$state_dir/removed/$1" ]; } ||
		among "$1" $(live_described replaces)
}

# Succeeds once package $1 is both unpacked and configured at this version.
package_ready() {
	local file kind value
	for file in "$state_dir/packages/$1" "$prefix/.packages/$1/description"; do
		[ -f "$file" ] && read -r kind value <"$file" && [ "$kind $value" = "id $id" ] || return
	done
}

# Split packages share one version, so they change it together.
all_packages_ready() {
	local name
	for name in "$package" $(unpacked_packages); do
		package_ready "$name" || return
	done
}

# Prints generation $1's version as the package spells it.
version_of() {
	local description spelled=''
	for description in "$generations/$1"/packages/*/description; do
		spelled=${spelled:-$(described version "$description")}
	done
	printf '%s\n' "${spelled:-${1%.*}}"
}

# Succeeds if $1 is among the other arguments.
among() {
	local wanted="$1" word
	shift
	for word; do
		[ "$word" != "$wanted" ] || return 0
	done
	return 1
}

# Tells the caller, the state's log and the system's. The watcher's output is in the system's already.
log() {
	warn "$1"
	printf '%s\n' "$(date '+%Y-%m-%d %H:%M:%S') $1" >>"$state_dir/log"
	if ! among "$subcommand" watch before-start && [ -z "$root" ] && command -v logger >/dev/null; then
		logger -t "$package-ctl" -- "$1" 2>/dev/null
	fi
	return 0
}

trim_log() {
	if [ -f "$state_dir/log" ] && [ "$(grep -c '' "$state_dir/log")" -gt 2000 ]; then
		note_value "$state_dir/log" "$(tail -n 1000 "$state_dir/log")"
	fi
}

record_failure() {
	log "$1"
	write_value "$state_dir/failure" "$(date '+%Y-%m-%d %H:%M:%S') $1"
}
