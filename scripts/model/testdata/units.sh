#!/bin/sh
# Takes units through their states. The fake systemd must say of them what the real one does.

# Makes the unit $1 from the other arguments, and starts it.
make_unit() {
	unit=$1.service
	shift
	printf '%s\n' '[Unit]' StartLimitIntervalSec=0 '[Install]' WantedBy=multi-user.target '[Service]' \
		Restart=on-failure "$@" >"/etc/systemd/system/$unit"
	systemctl --quiet enable "$unit"
	systemctl --no-block start "$unit"
}

value() { systemctl show -p "$1" "$unit" | cut -d = -f 2; }

await() { until [ "$(value "$1")" = "$2" ]; do sleep 0.1; done; }

# Prints the state, and the order of the times that are set.
show() {
	echo "$unit $1:"
	systemctl show -p ActiveState,SubState,Result,NRestarts,ExecMainCode,ExecMainStatus "$unit" | sort | xargs
	systemctl show -p ExecStart "$unit" | grep -c ' ; code=killed ; status=15/TERM }$'
	for time in ExecMainStart ActiveExit ExecMainExit; do
		echo "$(value "${time}TimestampMonotonic") $time"
	done | grep -v '^0' | sort -n | cut -d ' ' -f 2 | xargs
}

stop() {
	await SubState "$1" && show "$1"
	systemctl stop "$unit" && show "stopped"
}

make_unit plain 'ExecStart=/bin/sleep 1000' && stop running
make_unit prepared 'ExecStartPre=/bin/sleep 1000' 'ExecStart=/bin/sleep 1000' && stop start-pre
make_unit forking Type=forking 'ExecStart=/bin/sleep 1000' && stop start
make_unit crashing RestartSec=1000 ExecStart=/usr/bin/test && stop auto-restart
make_unit unborn RestartSec=1000 Type=forking ExecStart=/usr/bin/test && stop auto-restart
systemctl reset-failed "$unit" && show reset
make_unit finishing 'ExecStart=/bin/sleep 0' && await ExecMainCode 1 && stop dead
systemctl --quiet disable "$unit" && await ExecMainCode 0 && show forgotten

printf '%s\n' '[ ! -e /run/second ] || exec sleep 1000' ': >/run/second; exit 3' >/run/once
make_unit once RestartSec=1 'ExecStart=/bin/sh /run/once' && await NRestarts 1 && await SubState running && show again
systemctl restart "$unit" && show restarted
