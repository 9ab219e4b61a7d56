# config|keep files, which never prompt. Each has a record of the digest of the
# default that was last put there. A file that differs from it has been edited.

# Succeeds if $1 is a regular file with the digest $2.
has_digest() {
	[ -f "$1" ] && [ ! -L "$1" ] && [ -n "$2" ] || return
	case ${#2} in
	32) [ "$(file_md5 "$1")" = "$2" ] ;;
	*) [ "$(file_sha256 "$1")" = "$2" ] ;;
	esac
}

# Succeeds if the file $2 is the default that was last put at $1. The record has a
# second line while one default is taking another's place.
is_unedited() {
	local digest
	[ -f "$records/config$1" ] || return
	while read -r digest; do
		! has_digest "$2" "$digest" || return 0
	done <"$records/config$1"
	return 1
}

# Takes $1 over from a version that shipped it in its payload. The package
# manager may delete it as obsolete, so any edits are kept until the upgrade ends.
adopt_config() (
	[ -f "$root$1" ] || return 0
	digest=$(packaged_digest "$1")
	[ -n "$digest" ] || return 0
	write_value "$records/config$1" "$digest" || return
	enter_directory "${1%/*}" || return 0
	rm -f "$records/saved$1"
	if has_digest "./${1##*/}" "$digest"; then
		return 0
	fi
	make_private "$records/saved" || return
	make_directory "$records/saved${1%/*}" || return
	cp -RpP "./${1##*/}" "$records/saved$1"
)

# Gives $1 the new default, with mode $2, owner $3 and group $4, unless it has
# been edited.
place_config() (
	file=./${1##*/}
	note_missing_directories "${1%/*}" || return
	enter_directory "${1%/*}" || return 0
	restore_config "$1" "$file" || return
	digest=$(file_sha256 "$defaults$1") || return
	if ! has_digest "$file" "$digest"; then
		if path_exists "$file" && ! is_unedited "$1" "$file"; then
			warn "keeping the edited $1; the default is in ${defaults#"$root"}$1"
			# The record lets a purge find the file.
			[ -f "$records/config$1" ] || write_value "$records/config$1" edited
			return
		fi
		before=
		! path_exists "$file" || before=$(file_sha256 "$file")$newline
		write_value "$records/config$1" "$before$digest" || return
		copy_default "$@" || return
	elif [ "$(cat "$records/config$1" 2>/dev/null)" = "$digest" ]; then
		return 0
	fi
	write_value "$records/config$1" "$digest"
)

# The directories that are made for a config file go again with it.
note_missing_directories() {
	local directory="$1"
	until [ -d "$root$directory/" ]; do
		mark "$records/directories$directory/.made" || return
		directory=${directory%/*}
	done
}

# Brings back the file $2 if the package manager has removed it as obsolete.
restore_config() {
	if path_exists "$2" || ! path_exists "$records/saved$1"; then
		return 0
	elif [ -f "$2.rpmsave" ]; then
		rename_over "$2.rpmsave" "$2"
	else
		rename_over "$records/saved$1" "$2"
	fi
}

# The copy gets its owner and mode where no user can swap it for a link, and
# its final name by a rename within its directory.
copy_default() {
	local draft="$records/draft/file" file="./${1##*/}" owner
	owner=$(owner_ids "$3" "$4") || owner=0:0
	make_private "$records/draft" || return
	cp -f "$defaults$1" "$draft" || return
	chown "$owner" "$draft" || return
	chmod "$2" "$draft" || return
	rename_over "$draft" "$file.pkgtool-new" && flush_files "$file.pkgtool-new" || return
	rename_over "$file.pkgtool-new" "$file" && flush_files . || return
	relabel "$file"
	remove_if_empty "$records/draft"
}

make_private() {
	make_directory "$1" && chmod 700 "$1"
}

drop_saved_configs() {
	rm -rf "${records:?}/saved"
}

# Deletes every config|keep file that any version placed: "all" of them, or
# only the "unedited" ones.
delete_configs() {
	local record
	[ -d "$records/config" ] || return 0
	find "$records/config" -type f | while IFS= read -r record; do
		delete_config "${record#"$records/config"}" "$1"
	done
	if [ -d "$records/directories" ]; then
		find "$records/directories" -depth -type d | while IFS= read -r record; do
			[ ! -e "$record/.made" ] || delete_empty_directory "${record#"$records/directories"}"
		done
	fi
	rm -rf "${records:?}/config" "${records:?}/directories" "${records:?}/saved" "${records:?}/draft"
	remove_if_empty "$records" "${records%/*}"
}

delete_config() (
	path_exists "$root$1" && enter_directory "${1%/*}" || return 0
	if [ "$2" = all ] || is_unedited "$1" "./${1##*/}"; then
		rm -f "./${1##*/}" || true
	fi
)

delete_empty_directory() (
	[ -d "$root$1" ] && enter_directory "${1%/*}" || return 0
	remove_if_empty "./${1##*/}"
)
