# Other software that has a say in what runs.

# needrestart sees that the files of a running service have changed, and would
# restart it in mid-job. It is told to leave the units $1, whose restart we have pending.
hold_off_restarters() {
	local file="$root/etc/needrestart/conf.d/pkgtool-$package.conf" unit text
	if [ -z "$1" ]; then
		[ ! -f "$file" ] || rm -f "$file"
	elif [ -d "${file%/*}" ]; then
		text="# Written by $package while it has a restart pending, and deleted afterwards."
		for unit in $1; do
			text="$text$newline\$nrconf{override_rc}{'^' . quotemeta('$unit') . '\$'} = 0 if -e '$state_dir/unsettled';"
		done
		note_value "$file" "$text${newline}1;"
	fi
}

# fapolicyd trusts the files that rpm installed, and generation $1 is a clone of them.
trust_generation() (
	file=$root/etc/fapolicyd/trust.d/pkgtool-$package-$1
	[ -d "${file%/*}" ] && cd -P "$versions/$1" || return 0
	tree=${PWD#"$root"} sizes=$generations/$1/sizes
	find . -type f -printf '%P %s\n' | while IFS= read -r line; do
		printf '%s\n' "$tree/$line"
	done >"$sizes"
	write_value "$file" "$(find . -type f -exec sha256sum {} + | sed 's/^\\//; s/ .*//' | paste -d ' ' "$sizes" -)"
	rm -f "$sizes"
	update_trust || return 0
	# The update returns before it applies.
	tries=60
	until fapolicyd-cli --dump-db 2>/dev/null | grep -qF "$(tail -n 1 "$file")"; do
		tries=$((tries - 1))
		[ "$tries" -gt 0 ] || { warn "fapolicyd has not taken in $file" && break; }
		sleep 1
	done
)

distrust_generation() {
	local file="$root/etc/fapolicyd/trust.d/pkgtool-$package-$1"
	if [ -f "$file" ]; then
		rm -f "$file"
		update_trust || true
	fi
}

# Fails if fapolicyd is not running.
update_trust() {
	[ -z "$root" ] && command -v fapolicyd-cli >/dev/null && timeout 30 fapolicyd-cli --update >/dev/null 2>&1
}
