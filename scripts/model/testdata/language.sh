#!/bin/sh
# The corners of the language that the scripts lean on. The fake shell must print what dash does.
# shellcheck disable=SC2015,SC2017,SC2030,SC2031,SC2034,SC2086,SC2145,SC2254,SC2251,SC2317,SC3043 # each is a corner
show() { printf '[%s]' "$@" && echo; }

path=/opt/acme/versions/1.0-1.2 star='a*b' empty='' list=' one  two '
show "${path%/*}" "${path%%/v*}" "${path#*/}" "${path##*[!0-9]}" "${path%.?}" "${star#"a*"}" "${#path}"
show $list "$list" x${list}y $empty "$empty" ${empty:+"$list"} ${path:+-p "$list"} "${unknown:-a b}" ${unknown-a b}
set -- 'a b' '' c
show "$@" "x$@y" "$*" $# && shift 2 && show "$@"
set --
show 1 "$@" 2
show $((7 / 2 * 3 % 4)) $((${#path} < 3 ? 1 : -60)) "$(echo a && echo && echo)" \$x "\$x\y"

for word in 'a*b' ab '[x' 9; do
	case $word in
	"$star") echo quoted ;;
	$star) echo pattern ;;
	*[!0-9]*) continue ;;
	*) break ;;
	esac
done

outer=1
inner() {
	local outer other=2
	show "$outer" && outer=3
	(outer=4 && exit 5)
	return
}
inner
show $? "$outer" "${other:-unset}"

printf ' a  b  c \nx:y::z\nlast' | {
	read -r first rest && IFS=: read -r x y z _ && show "$first" "$rest" "$x" "$y" "$z"
	read -r last || show "$last"
}
while read -r line; do show "$line"; done <<END
$outer \$outer
END

fails() { false && echo no; echo reached; }
(set -e; false || true; ! true; fails; value=$(false); echo no)
show $?
(set -e; if fails; then (false; echo no); fi; echo no)
show $?
(set -u; echo "$unknown"; echo no) 2>/dev/null
show $?
(trap 'echo left' EXIT; exit 3)
show $?
{ true <&9; } 2>/dev/null
show $?
(: >/no/such/file; echo no) 2>/dev/null
(exit 4) &
wait $!
show $? /no/such/* /dev/nul[l]
