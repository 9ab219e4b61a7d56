# A service's env_file, where systemd is not there to read it.

# Exports the NAME=value lines of file $1. No value is expanded or run. If this
# user cannot read the file, ctl has passed it as input.
load_env_file() {
	if [ -r "$1" ]; then
		export_lines <"$1"
	else
		export_lines
	fi
}

export_lines() {
	local pkgtool_line pkgtool_value
	while read -r pkgtool_line || [ -n "$pkgtool_line" ]; do
		pkgtool_line=${pkgtool_line%"$(printf '\r')"}
		pkgtool_value=${pkgtool_line#*=}
		case $pkgtool_value in
		\"*\" | \'*\')
			pkgtool_value=${pkgtool_value#?}
			pkgtool_value=${pkgtool_value%?}
			;;
		esac
		case ${pkgtool_line%%=*} in
		"$pkgtool_line" | "" | [0-9]* | *[!A-Za-z0-9_]*) ;;
		*) export "${pkgtool_line%%=*}=$pkgtool_value" ;;
		esac
	done
}
