#!/bin/bash
# Stands in for installer(8): "installer PACKAGE". As on a Mac, the scripts run
# under a service of their own, and files that only the last receipt lists are deleted.
set -eu
PATH=/usr/bin
work=$(mktemp -d)
bsdtar -xf "$1" -C "$work"

run_script() {
	[ ! -f "$scripts/$1" ] || systemd-run --quiet --wait --pipe --collect --setenv PATH=/mac/bin "$scripts/$1" "$2" / / /
}

mapfile -t components < <(grep -o '>#[^<]*' "$work/Distribution" | cut -c 3-)
for name in "${components[@]}"; do
	component=$work/$name scripts=$work/$name/unpacked
	identifier=$(grep -om 1 ' identifier="[^"]*' "$component/PackageInfo" | cut -d '"' -f 2)
	receipt=/var/db/receipts/$identifier
	mkdir -p "$scripts" /var/db/receipts
	[ ! -f "$component/Scripts" ] || bsdtar -xf "$component/Scripts" -C "$scripts"
	run_script preinstall "$1"

	bsdtar -tf "$component/Payload" | sed -n 's|^\./||p' | sort >"$work/files"
	grep -vxE 'private(/etc|/var)?' "$work/files" | sed 's|^|./|' >"$work/wanted"
	bsdtar -xpPnf "$component/Payload" -C / --safe-writes -T "$work/wanted"
	if [ -f "$receipt.files" ]; then
		comm -23 "$receipt.files" "$work/files" | sort -r | sed 's|^|/|' | xargs -r -d '\n' rm -df 2>/dev/null || true
	fi
	run_script postinstall "$1"
	cp "$work/files" "$receipt.files"
	grep -m 1 '<pkg-info' "$component/PackageInfo" | grep -o ' version="[^"]*' | cut -d '"' -f 2 >"$receipt.version"
done
rm -rf "$work"
