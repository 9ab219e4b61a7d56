# What a service user owns.

# Makes the home $2 of user $1, once. After that it is the administrator's.
create_home() (
	if path_exists "$root$2"; then
		return 0
	fi
	owner=$(owner_ids "$1" "$1") || return
	enter_directory "${2%/*}" || return
	mkdir -m 750 "./${2##*/}" || return
	chown -h "$owner" "./${2##*/}"
)
