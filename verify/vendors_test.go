package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// These scripts are sound, and written in the ways that vendors write theirs.

const vendorPostinst = `#!/bin/bash
set -euo pipefail
readonly HOME_DIR=/var/lib/acme UNIT=acme.service
[[ -f /etc/default/acme ]] && source /etc/default/acme
: "${ACME_USER:=acme}"

log() { echo "$(date '+%F %T') $*" | tee -a /var/log/acme-install.log; }
function has_systemd { [[ "$(readlink /proc/1/exe)" == */systemd ]]; }

case "$1" in
	configure) [ -z "${2:-}" ] && action=install || action=upgrade ;;
	1) action=install ;;
	2) action=upgrade ;;
	abort-*) exit 0 ;;
	*) log "unknown argument $1"; exit 1 ;;
esac

if ! id -u "$ACME_USER" &>/dev/null; then
	useradd --system --home-dir $HOME_DIR "$ACME_USER"
fi
for dir in $HOME_DIR/{data,queue} /var/log/acme; do
	test -d $dir || mkdir -p $dir
done
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
while IFS== read -r key value; do
	echo "$key: $value" >>"$work/settings"
done < <(grep -v '^#' /etc/default/acme)

if has_systemd; then
	systemctl daemon-reload
	if [[ $action == install ]]; then
		systemctl enable --now $UNIT
	elif systemctl is-active --quiet $UNIT; then
		systemctl restart $UNIT
	fi
elif which chkconfig >/dev/null 2>&1; then
	chkconfig --add acme
fi
`

const vendorPrerm = `#!/bin/bash
stop() { systemctl disable --now acme.service 2>/dev/null || true; }
if [[ -f /etc/debian_version ]]; then
	[[ $1 != upgrade ]] && stop
elif [ "$1" = 0 ]; then
	stop
fi
exit 0
`

const vendorPostrm = `case "$*" in
	purge) rm -rf /var/lib/acme /var/log/acme /etc/acme; getent passwd acme >/dev/null && userdel acme ;;
	0 | remove) command -v systemctl >/dev/null 2>&1 && systemctl daemon-reload ;;
esac
exit 0
`

func TestVendorScriptsForDebAndRPMPass(t *testing.T) {
	forDebAndRPM(t, func(t *testing.T, start func() *fixtures.Builder) {
		given(t, withDaemon(start(), "User=acme").Script(postinst, vendorPostinst).Script(prerm, vendorPrerm).
			Script(postrm, vendorPostrm)).want()
	})
}

func TestVendorScriptsForAMacPass(t *testing.T) {
	const app = "/Applications/Acme.app"
	keys := "<key>Label</key><string>com.example.acme</string><key>Program</key><string>" + app +
		"/Contents/MacOS/acmed</string>"
	pkg := macPkg().Code(app+"/Contents/MacOS/acmed", "macho/plain-fat").File(acmePlist, plistText(keys)).
		Script(artifact.PkgHelper,
			"PLIST="+acmePlist+"\nloaded() { /bin/launchctl print system/com.example.acme &>/dev/null; }\n").
		Script(preinst, `#!/bin/bash
source "${BASH_SOURCE%/*}/helper"
if loaded; then /bin/launchctl bootout system "$PLIST"; fi
[ -d "$3`+app+`" ] && /bin/rm -rf "$3`+app+`"
rm -rf "/Library/Application Support/Acme"
exit 0`).
		Script(postinst, `#!/bin/bash
cd "$(dirname "$0")" && . ./helper
user=$(stat -f%Su /dev/console)
rm -rf "/Users/$user/Library/Caches/com.example.acme"
mkdir -p /usr/local/bin && ln -sf "$2`+app+`/Contents/MacOS/acmed" /usr/local/bin/acme
/bin/launchctl bootstrap system "$PLIST"
[[ -z $COMMAND_LINE_INSTALL ]] && launchctl asuser "$(id -u "$user")" sudo -u "$user" open `+app+`
exit 0`)
	given(t, pkg).want()
}
