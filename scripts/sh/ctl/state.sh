# The state, in $prefix/.state. Later releases may add files and fields, which
# this one passes over. Any other change needs a new number in "format".
#
#   ctl               a copy of this program, which outlives the package
#   packages/NAME     the description of each configured package
#   serial            the number of the newest generation
#   staged            the generation that was cloned from the installed files
#   previous          the generation that was active before the last swap
#   good/GEN          GEN passed its health checks
#   failed/GEN        why GEN must not be activated again
#   failure           the last failure, for ctl status
#   pending           what a restart is waiting for
#   callers, waiter   "PID START" of the jobs to wait for, and of who waits
#   migration/        the files of an ordinary package, until they are unused
#   services/NAME/
#     settings        the service's line of the description
#     introduced      it has had its first install
#     running         "INSTANCE GEN": that instance started from GEN
#     owed            it was due to be started, and has not been checked since
#     checked         the generation on which it was last checked
#     proven          it has worked here before

lock_state() {
	local format
	[ "$(id -u)" = 0 ] || [ -n "$root" ] || die "only root can do that"
	take_lock || die "cannot lock $state"
	format=$(read_value "$state/format")
	case $format in
	1) ;;
	"") write_value "$state/format" 1 || exit ;;
	*) die "$state has format $format, which only a newer package can read" ;;
	esac
}

# Records that package $1 is unpacked, and what it holds.
register_package() {
	local description kind fields
	description=$(cat "$prefix/.packages/$1/description") || return
	cp "$prefix/ctl" "$state/ctl.new" || return
	mv -f "$state/ctl.new" "$state/ctl" || return
	while read -r kind fields; do
		if [ "$kind" = service ]; then
			write_value "$state/services/${fields%% *}/settings" "$fields" || return
		fi
	done <"$prefix/.packages/$1/description"
	write_value "$state/packages/$1" "$description"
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
	local name
	for name in $(names_in "$prefix/.packages"); do
		if [ -f "$prefix/.packages/$name/description" ]; then
			printf '%s\n' "$name"
		fi
	done
}

# Prints the first field of each line of kind $1 in the description $2.
described() {
	local kind field _
	[ -f "$2" ] || return 0
	while read -r kind field _; do
		if [ "$kind" = "$1" ]; then
			printf '%s\n' "$field"
		fi
	done <"$2"
}

# The same, over all configured packages.
all_described() {
	local name
	for name in $(unpacked_packages); do
		described "$1" "$state/packages/$name"
	done
}

# Succeeds once package $1 is both unpacked and configured at this version.
package_ready() {
	[ "$(described id "$state/packages/$1")" = "$id" ] &&
		[ "$(described id "$prefix/.packages/$1/description")" = "$id" ]
}

# Split packages share one version, so they change it together.
all_packages_ready() {
	local name
	for name in "$package" $(unpacked_packages); do
		package_ready "$name" || return
	done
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

record_failure() {
	warn "$1"
	write_value "$state/failure" "$(date '+%Y-%m-%d %H:%M:%S') $1"
}
