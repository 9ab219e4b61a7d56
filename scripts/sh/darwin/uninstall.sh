# ctl uninstall, because macOS has no remover of its own.

uninstall() {
	local name
	case $1 in
	"" | --purge) ;;
	*) die "uninstall takes only --purge" ;;
	esac
	[ "$(id -u)" = 0 ] || die "only root can do that"
	for name in $(unpacked_packages); do
		[ "$name" = "$package" ] || uninstall_package "$name" "$1" || exit
	done
	uninstall_package "$package" "$1"
}

uninstall_package() {
	local directory="$prefix/.packages/$1" afterwards receipt payload
	afterwards=$(cat "$directory/postremove") || return
	receipt=$(described receipt "$directory/description")
	payload=$(cat "$directory/files") || return
	/bin/sh "$directory/preremove" || return
	delete_listed_payload "$payload"
	rm -rf "${prefix:?}/.packages/${1:?}"
	if [ "$1" = "$package" ]; then
		rm -rf "${staging:?}"
		remove_if_empty "${staging%/*}" "$prefix/.packages" "$prefix/bin"
	fi
	pkgutil --volume "$root/" --forget "$receipt" >/dev/null
	/bin/sh -c "$afterwards" postremove "$2" || return
	# Some directories have only now lost their config files.
	delete_listed_payload "$(printf '%s\n' "$payload" | grep '/$')"
}

# $1 lists a package's other files, and then its directories with a final slash.
delete_listed_payload() {
	printf '%s\n' "$1" | while IFS= read -r path; do
		case $path in
		*/) delete_empty_directory "${path%/}" ;;
		/*) delete_payload_file "$path" ;;
		esac
	done
}

delete_payload_file() (
	path_exists "$root$1" && enter_directory "${1%/*}" || return 0
	rm -f "./${1##*/}"
)
