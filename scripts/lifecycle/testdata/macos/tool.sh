#!/bin/bash
# Stands in for macOS's tools, under each one's name. It refuses what only GNU's
# accept, translates what only BSD's accept, and logs each refusal.
tool=${0##*/}

refuse() {
	echo "$tool $*" | /usr/bin/tee -a /tmp/not-on-macos >&2
	exit 64
}

# The options that each tool's macOS manual page lists.
declare -A options=(
	[cat]=belnstuv [chmod]=fhvRHLP [chown]=fhvRHLP [comm]=123i [cp]=RHLPfinapvXc [cut]=bcfdns [date]=jnRuf
	[grep]=abcEeFfGHhIiLlmnoqRrsUVvwxZz [head]=nc [ln]=Ffhinsvw [ls]=1AadFlnR [mkdir]=pvm [mktemp]=dqtu [mv]=fhinv
	[readlink]=n [rm]=dfiPRrvW [rmdir]=pv [sed]=EeflnI [sort]=bcdfgkmnrstu [sync]='' [tail]=cnfFrq [tr]=Ccsdu
	[uniq]=cdfisu [xargs]=0EIJLnPRstx
)

check_options() {
	local argument
	for argument; do
		case $argument in
		--) return ;;
		--*) refuse "$@" ;;
		-?*) [[ ${argument#-} =~ ^[${options[$tool]}]+$ && -n ${options[$tool]} ]] || refuse "$@" ;;
		*) [ "$tool" != xargs ] || return 0 ;;
		esac
	done
}

case $tool in
sysctl)
	case $2 in
	hw.optional.arm64) exec /usr/bin/cat /tmp/apple-silicon ;;
	kern.bootsessionuuid) exec /usr/bin/cat /proc/sys/kernel/random/boot_id ;;
	esac
	refuse "$@"
	;;
shasum) [ "$*" = "-a 256" ] && exec /usr/bin/sha256sum ;;
shlock)
	[ -f "$2" ] && ! kill -0 "$(<"$2")" 2>/dev/null && /usr/bin/rm -f "$2"
	(set -C && echo "$4" >"$2") 2>/dev/null
	exit
	;;
sudo) [ "$1 $2 $3 $5" = "-n -H -u --" ] && exec /usr/sbin/runuser -u "$4" -- "${@:6}" ;;
stat)
	case "$1 $2" in
	"-f %Mp%Lp %u %g") exec /usr/bin/stat -c '%04a %u %g' "$3" ;;
	"-f %Mp%Lp %u %g %N:") exec /usr/bin/stat -c '%04a %u %g %n:' "${@:3}" ;;
	"-f %Mp%Lp %Su %Sg") exec /usr/bin/stat -c '%04a %U %G' "$3" ;;
	esac
	;;
find)
	[[ $* =~ -(printf|mindepth|xtype|regextype|perm\ /) ]] || exec /usr/bin/find "$@"
	;;
mv)
	check_options "$@"
	# -h does not follow a link to a directory, but does move into a real one.
	[ "$1" = -fh ] && { [ -L "$3" ] || [ ! -d "$3" ]; } && exec /usr/bin/mv -fT "${@:2}"
	exec /usr/bin/mv "${@/#-fh/-f}"
	;;
*)
	[ -v "options[$tool]" ] || refuse "$@"
	check_options "$@"
	exec "/usr/bin/$tool" "$@"
	;;
esac
refuse "$@"
