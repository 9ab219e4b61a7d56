# A service's env_file, where systemd is not there to read it.

# Exports the variables in file $1. A probe that may not read it has them from ctl.
load_env_file() {
	[ ! -r "$1" ] || each_variable export <"$1"
}

# Runs the command $1 on each NAME=value line. No value is expanded or run.
each_variable() {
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
		*) "$1" "${pkgtool_line%%=*}=$pkgtool_value" ;;
		esac
	done
}
