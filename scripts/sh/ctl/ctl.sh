#!/bin/sh
# Activates versions of this product and restarts its services.
#
#   ctl status     the installed, active and running versions; 0 if they agree
#   ctl rollback   go back to the last good version
#   ctl activate   return to the installed version, and finish a pending restart
#   ctl gc         delete the versions that are no longer needed
#   ctl uninstall [--purge]   remove the product (macOS only)
#
# The maintainer scripts use the other commands. Each decides from the state on
# disk, so each can be interrupted and repeated.
set -u
umask 022
cd / || exit
# The caller may hold a lease on an old version, which must not pass to us.
exec 9<&-
# @library

caller=$PPID
case ${1:-} in
status)
	show_status
	;;
rollback)
	lock_state
	roll_back_by_hand
	settle
	;;
activate)
	lock_state
	activate_by_hand || exit
	settle
	;;
gc)
	lock_state
	sweep
	;;
uninstall)
	uninstall "${2:-}"
	;;
add-package)
	lock_state
	register_package "$2" || exit
	activate_staged
	;;
settle)
	called_by_script
	lock_state
	finish_migration_copy
	settle
	;;
stop-package)
	called_by_script
	lock_state
	stop_package "$2"
	;;
drop-package)
	called_by_script
	lock_state
	drop_package "$2"
	;;
delete-swept)
	delete_swept 2>/dev/null || true
	;;
wait)
	await_quiet
	;;
resume)
	resume_after_wait
	;;
*)
	warn "usage: $prefix/ctl status | rollback | activate | gc | uninstall [--purge]"
	exit 2
	;;
esac
