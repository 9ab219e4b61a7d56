#!/bin/bash
# Stands in for "dscl . VERB PATH KEY [VALUE]". A record that gets its ID becomes a real account.
PATH=/usr/bin:/usr/sbin
record=/var/db/dslocal$3 name=${3##*/}
case $2/$3 in
-read//Users/root) echo "$4: 0" ;;
-read//Groups/wheel) echo "$4: 0" ;;
-read/*) [ -f "$record/$4" ] && echo "$4: $(<"$record/$4")" ;;
-list//Users) awk -F : '{ print $1, $3 }' /etc/passwd ;;
-list//Groups) awk -F : '{ print $1, $3 }' /etc/group ;;
-create/*)
	mkdir -p "$record"
	echo "$5" >"$record/$4"
	case ${3%/*}/$4 in
	/Groups/PrimaryGroupID) groupadd --system --gid "$5" "$name" ;;
	/Users/UniqueID) useradd --system --uid "$5" --gid "$(<"$record/PrimaryGroupID")" --home-dir "$(<"$record/NFSHomeDirectory")" "$name" ;;
	esac
	;;
*) exit 64 ;;
esac
