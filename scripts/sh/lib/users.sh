# What a service user owns.

# Makes the home $1, with mode $2, owner $3 and group $4, once. After that it is
# the administrator's.
create_home() (
	if path_exists "$root$1"; then
		return 0
	fi
	owner=$(owner_ids "$3" "$4") || die "$1 should belong to $3:$4, who does not exist"
	enter_directory "${1%/*}" || return
	mkdir -m "$2" "./${1##*/}" || return
	chown -h "$owner" "./${1##*/}"
)
