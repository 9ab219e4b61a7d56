# Installer's receipts.

receipt_field() {
	pkgutil --volume "$root/" --pkg-info "$identifier" 2>/dev/null | sed -n "s/^$1: //p"
}

installed_version() {
	receipt_field version
}

# Installer does not say whether this is an upgrade.
is_upgrade() {
	[ -n "$(installed_version)" ]
}

# Prints the paths in this package's last receipt.
packaged_paths() {
	local location path
	location=$(receipt_field location)
	location=/${location#/}
	pkgutil --volume "$root/" --files "$identifier" 2>/dev/null | while IFS= read -r path; do
		printf '%s\n' "${location%/}/$path"
	done
}

# A receipt has no digest that we can use, so a file in it counts as edited.
packaged_digest() {
	if packaged_paths | grep -qFx -e "$1" -e "${1#/private}"; then
		echo edited
	fi
}
