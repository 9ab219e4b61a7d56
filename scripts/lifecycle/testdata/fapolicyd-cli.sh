#!/bin/sh
# Stands in for fapolicyd-cli. As with the real one, --update returns before the
# daemon has read the trust files into its database, here /run/fapolicyd.db.
case $1 in
--update | -u)
	systemd-run --quiet --collect sh -c 'sleep 1; cd /run
		grep -rh ^/ /etc/fapolicyd/trust.d | sed "s/^/filedb /" >fapolicyd.db.$$$$; mv fapolicyd.db.$$$$ fapolicyd.db'
	;;
--dump-db | -D) cat /run/fapolicyd.db ;;
*) exit 2 ;;
esac
