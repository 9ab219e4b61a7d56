#!/bin/sh
# Activates versions of this product, restarts its services, and rolls back a
# version that breaks them.
#
#   ctl status [--json]   the installed, active and running versions; 0 if all is well
#   ctl rollback          go back to the last good version
#   ctl activate          return to the installed version, and finish a pending restart
#   ctl gc                delete the versions that are no longer needed
#   ctl uninstall [--purge]   remove the product (macOS only)
#
# The package's scripts and the service manager use the other commands.
#
# A generation is one installation of a version: a clone of its files, with its
# units and config defaults. The link "current" names the active one.
#
#                  its services stay up and healthy
#   swap ---> trial ---------------------------------> good
#               | one runs worse than it did before
#               v
#             failed ---> swap back to the last good generation
#
# The rules:
#
#   1. What runs is observed. A process that started before the swap is old.
#   2. An old service is restarted, but never under a job, the package manager
#      or a busy probe. One that was stopped stays stopped.
#   3. A generation is good once every running service has passed, or was no
#      better before, and at least one has passed.
#   4. Only a regression fails it: a service crashes that did not, or is
#      unhealthy and was healthy. That is judged against the service's baseline.
#   5. If the generation before is just as unhealthy, the new one was not the
#      cause. It gets one more trial.
#   6. A swap brings the generation's own units and defaults, and every file
#      that was added to the one before.
#   7. A generation is deleted only when it is unused, is not the rollback
#      target, and holds no added file.
#
# "drive" repeats three steps: observe the services, decide on one action, and
# take it. A script drives until the first verdict, and leaves the rest to a
# watcher in the background. All that either knows is on disk, so each can be
# interrupted at any point and run again.
set -u +aeCf
umask 022
cd / || exit

# The caller's environment is kept for the hooks, and changes nothing else.
caller_environment=$(export -p)
for name in $(printf '%s\n' "$caller_environment" | sed -n 's/^export \([A-Za-z_][A-Za-z0-9_]*\)=.*/\1/p'); do
	case $name in
	DPKG_ROOT | DPKG_ADMINDIR | PKGTOOL_* | HOME | PATH | PWD | OPTIND | caller_environment) ;;
	*) command unset "$name" 2>/dev/null ;;
	esac
done
export LC_ALL=C

main() {
	# These, and the constants below, are all that the functions share.
	subcommand=${1:-} this_boot=$(boot_id) this_user=$(id -u) online=no
	! manager_answers || online=yes
	case $#/$subcommand/${2:-} in
	1/status/) report_status | print_status_text ;;
	2/status/--json) report_status | print_status_json ;;
	1/rollback/) lock_state && roll_back_by_hand && settle ;;
	1/activate/) lock_state && activate_by_hand && settle ;;
	1/gc/) lock_state && sweep all && release_lock && delete_swept ;;
	[12]/uninstall/*) uninstall "${2:-}" ;;
	# From the package's scripts, in the order of an upgrade and a removal.
	2/prepare/*) lock_state && prepare_for_upgrade ;;
	2/add-package/*) lock_state && add_package "$2" ;;
	[12]/settle/*) lock_state && settle "${2:-}" ;;
	2/stop-package/*) lock_state && stop_package "$2" ;;
	2/drop-package/*) lock_state && drop_package "$2" ;;
	# From the service manager.
	1/before-start/) before_start ;;
	1/watch/) watch_services ;;
	*)
		warn "usage: $prefix/ctl status [--json] | rollback | activate | gc | uninstall [--purge]"
		exit 2
		;;
	esac
}

# @library
main "$@"
