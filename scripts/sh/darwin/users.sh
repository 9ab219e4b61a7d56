# Users on macOS.

# Prints the attribute $2 of the directory record $1.
account_attribute() {
	dscl . -read "$1" "$2" 2>/dev/null | sed -n "s/^$2: //p"
}

# Prints UID:GID for user $1 and group $2.
owner_ids() {
	local uid gid
	uid=$(account_attribute "/Users/$1" UniqueID)
	gid=$(account_attribute "/Groups/$2" PrimaryGroupID)
	[ -n "$uid" ] && [ -n "$gid" ] && printf '%s\n' "$uid:$gid"
}

# Prints an ID that no record in $1 has as its $2. IDs under 500 are hidden from
# the login window, and Apple gives out its own from the bottom up.
free_account_id() {
	local taken number=499
	taken=$(dscl . -list "$1" "$2") || return
	while printf '%s\n' "$taken" | grep -q "[[:space:]]$number\$"; do
		number=$((number - 1))
		[ "$number" -ge 200 ] || die "there is no free ID for a system account"
	done
	printf '%s\n' "$number"
}

# Makes the system user and group $1, whose home is $2. The ID is set last, so
# that an interrupted attempt is finished by the next.
create_user() {
	local number
	[ -z "$root" ] || die "the user $1 can only be created on the startup volume"
	if [ -z "$(account_attribute "/Groups/$1" PrimaryGroupID)" ]; then
		number=$(free_account_id /Groups PrimaryGroupID) || return
		dscl . -create "/Groups/$1" Password '*' || return
		dscl . -create "/Groups/$1" PrimaryGroupID "$number" || return
	fi
	if [ -z "$(account_attribute "/Users/$1" UniqueID)" ]; then
		number=$(free_account_id /Users UniqueID) || return
		dscl . -create "/Users/$1" Password '*' || return
		dscl . -create "/Users/$1" UserShell /usr/bin/false || return
		dscl . -create "/Users/$1" NFSHomeDirectory "$2" || return
		dscl . -create "/Users/$1" IsHidden 1 || return
		dscl . -create "/Users/$1" PrimaryGroupID "$(account_attribute "/Groups/$1" PrimaryGroupID)" || return
		dscl . -create "/Users/$1" UniqueID "$number"
	fi
}

# Gives user $1 and group $2 the named files in directory $3. A pkg holds only
# numbers, and those of a new user are not known when it is built.
assign_owner() (
	owner=$(owner_ids "$1" "$2") || die "files in $3 should belong to $1:$2, who does not exist"
	enter_directory "$3" || return 0
	shift 3
	# A file with a second name may be someone else's, linked here by the user.
	find "$@" -prune \( -type d -o -links 1 \) -exec chown -h "$owner" {} +
)
