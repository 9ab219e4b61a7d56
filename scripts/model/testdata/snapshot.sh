#!/bin/sh
# Prints what the replay compares, on the fake machine and the real one.
cd /opt/acme 2>/dev/null || echo "no prefix"
if [ -x ctl ]; then
	{ ./ctl status; echo "status $?"; } | sed 's/[0-9-]* [0-9]*:[0-9]*:[0-9]*/DATE/' |
		sed 's/[0-9]* s to go/a while to go/'
fi
for name in acme agent beta; do
	systemctl show -p LoadState,ActiveState,SubState,UnitFileState,Result,NRestarts,ExecMainCode,ExecMainStatus \
		"$name.service" | sed 's/^NRestarts=[1-9].*/NRestarts=some/' | sort | xargs
	if [ -f "/run/$name.pid" ] && read -r pid version _ <"/run/$name.pid" && [ -d "/proc/$pid" ]; then
		echo "$name runs $version"
	fi
done
printf '%s\n' versions/*-* /usr/local/lib/systemd/system/*.service
for file in /etc/acme/acme.conf current/data.db current/plugins/extra current/site/module/code current/spool.*; do
	[ ! -f "$file" ] || echo "$file: $(cat "$file")"
done
if cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' '\n' | grep -aqx 'wat[c]h'; then
	echo "a watcher runs"
fi
