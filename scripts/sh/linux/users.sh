# Users on Linux.

# Prints the ID of name $2 in the database $1, passwd or group.
account_id() {
	local name number _
	if [ -z "$root" ] && command -v getent >/dev/null; then
		getent "$1" "$2"
	else
		cat "$root/etc/$1"
	fi 2>/dev/null | while IFS=: read -r name _ number _; do
		if [ "$name" = "$2" ]; then
			printf '%s\n' "$number"
		fi
	done
}

# Prints UID:GID for user $1 and group $2.
owner_ids() {
	local uid gid
	uid=$(account_id passwd "$1")
	gid=$(account_id group "$2")
	[ -n "$uid" ] && [ -n "$gid" ] && printf '%s\n' "$uid:$gid"
}

# Makes the system user and group $1, whose home is $2.
create_user() {
	local shell=/usr/sbin/nologin
	[ -x "$root$shell" ] || shell=/bin/false
	if [ -z "$(account_id group "$1")" ]; then
		groupadd ${root:+--prefix "$root"} --system "$1" || return
	fi
	if [ -z "$(account_id passwd "$1")" ]; then
		useradd ${root:+--prefix "$root"} --system --gid "$1" --no-create-home --home-dir "$2" --shell "$shell" "$1"
	fi
}

# Gives the packaged file $2 the capabilities $1, which a deb cannot carry.
grant_capabilities() (
	enter_directory "${2%/*}" || return 0
	# setcap refuses a link.
	set_capabilities "$1" "./${2##*/}"
)
