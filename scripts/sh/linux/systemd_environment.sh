# systemd: the user, directory and environment that it gives a unit.

# Prints "UID:GID GROUPS", the directory, and then NAME=value lines, for the unit
# $1. The user $2 stands in if the unit names none, and drops its rights by itself.
unit_context() {
	local properties user group uid gid groups home directory kind file
	properties=$(systemctl show -p User,Group,UID,GID,SupplementaryGroups,WorkingDirectory,Environment,EnvironmentFiles \
		-p RuntimeDirectory,StateDirectory,CacheDirectory,LogsDirectory,ConfigurationDirectory "$1") || return
	user=$(property User "$properties")
	user=${user:-$2}
	group=$(property Group "$properties")
	# A dynamic user is known only to systemd.
	uid=$(id -u "$user" 2>/dev/null || property UID "$properties")
	gid=${group:+$(getent group "$group" | cut -d : -f 3)}
	[ -n "$gid" ] || gid=$(id -g "$user" 2>/dev/null || property GID "$properties")
	groups=$({ id -G "$user" 2>/dev/null && property SupplementaryGroups "$properties"; } | xargs | tr ' ' ,)
	home=$(getent passwd "$user" | cut -d : -f 6)
	directory=$(property WorkingDirectory "$properties")
	case $directory in
	"~" | "!~") directory=-$home ;;
	"!"*) directory=-${directory#?} ;;
	esac
	printf '%s\n' "$uid:$gid $groups" "${directory:-/}" "HOME=$home" "USER=$user" "LOGNAME=$user"
	{
		# A value that starts with a dollar sign has been quoted for a shell.
		systemctl show-environment | grep -v '^[^=]*=[$]'
		for kind in Runtime:/run State:/var/lib Cache:/var/cache Logs:/var/log Configuration:/etc; do
			directory_variable "${kind%:*}" "${kind#*:}" "$(property "${kind%:*}Directory" "$properties")"
		done
		split_environment "$(property Environment "$properties")"
	} | grep -a '^[A-Za-z_][A-Za-z0-9_]*='
	print_lines "$properties" | sed -n 's/^EnvironmentFiles\{0,1\}=\(.*\) (ignore_errors=[a-z]*)$/\1/p' | while IFS= read -r file; do
		print_env_files "$file" "$uid:$gid"
	done
}

# Prints the value of the property $1 among the lines $2.
property() {
	local rest="$newline$2"
	case $rest in
	*"$newline$1="*)
		rest=${rest#*"$newline$1="}
		printf '%s\n' "${rest%%"$newline"*}"
		;;
	esac
}

# Prints the variable in which systemd names the directories $3, of kind $1, beneath $2.
directory_variable() {
	local name paths=''
	for name in $3; do
		paths=${paths:+$paths:}$2/$name
	done
	[ -z "$paths" ] || printf '%s\n' "$(printf '%s' "$1" | tr '[:lower:]' '[:upper:]')_DIRECTORY=$paths"
}

# Prints the variables in the files that the pattern $1 matches, which account $2 may have to read.
print_env_files() {
	local file IFS="$newline"
	for file in $1; do
		[ -e "$file" ] || file=$(printf '%s\n' "$file" | sed 's/\\\(.\)/\1/g')
		(IFS=" $newline" && print_env_file "$file" "$2")
	done
}

# Prints each assignment in $1 on a line. systemctl puts one that needs it in double
# quotes, with backslashes. An old version does not, so a word without "=" continues the last.
split_environment() {
	local rest="$1" word piece last=''
	while [ -n "$rest" ]; do
		case $rest in
		\"*)
			rest=${rest#?} word=''
			while true; do
				piece=${rest%%[\\\"]*}
				word=$word$piece rest=${rest#"$piece"}
				case $rest in
				\\t*) word=$word$(printf '\t') rest=${rest#??} ;;
				\\n*) word="$word " rest=${rest#??} ;;
				\\?*) word=$word$(printf '%.1s' "${rest#?}") rest=${rest#??} ;;
				*) break ;;
				esac
			done
			rest=${rest#?}
			;;
		*) word=${rest%% *} rest=${rest#"${rest%% *}"} ;;
		esac
		rest=${rest# }
		case $word in
		*=*) print_lines "$last" && last=$word ;;
		*) last="$last $word" ;;
		esac
	done
	print_lines "$last"
}
