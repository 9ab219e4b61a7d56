#!/bin/sh
# The model's product, on the fake machine and the real one: agent VERB [SERVICE [FLAG]].
# The test fills in the release's traits, and keeps the conditions as files in $world.
version=987.0.0 fault=_FAULT_ flag=_FLAG_ key=_KEY_
world=/var/lib/world
[ "${2:-}" != beta ] || fault=

start() {
	[ "$3" = old ] || [ "$flag" = new ] || exit 2
	setting=old
	[ ! -f /etc/acme/acme.conf ] || read -r setting </etc/acme/acme.conf
	[ "$setting" != new ] || [ "$key" = new ] || exit 2
	[ "$2" != beta ] || [ ! -e $world/broken ] || exit 1
	[ "$fault" != dead ] || exit 1
}

work() {
	echo "$$ $version $fault" >"/run/$2.pid"
	case $fault in
	late-crashing) sleep 3 ;;
	later-crashing) sleep 7 ;;
	*) sleep 1000000 ;;
	esac
	exit 1
}

case $1 in
serve)
	start "$@"
	work "$@"
	;;
fork)
	sleep 2
	start "$@"
	"$0" work "$2" &
	;;
work)
	work "$@"
	;;
health)
	[ -f "/run/$2.pid" ] && read -r pid _ fault <"/run/$2.pid" && [ -d "/proc/$pid" ] || exit 1
	[ "$2" != beta ] || [ ! -e $world/tokenless ] || exit 1
	[ "$fault" != never-healthy ] && [ ! -e $world/outage ]
	;;
busy)
	[ ! -e $world/swamped ] || exec sleep 35
	[ -e $world/busy ]
	;;
migrate)
	[ "$fault" != failing-hook ]
	;;
esac
