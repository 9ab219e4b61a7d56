# The watcher under launchd, which cannot run one job whenever another starts.
# So the watcher stays for as long as the product is unsettled, and its plist
# brings it back after a reboot.

needs_polling() {
	true
}

# A job of its own has its own process group, which stopping the daemon spares.
start_watcher() {
	local label
	label=$identifier.pkgtool-waiter.$(/bin/sh -c 'echo $$')
	watch_at_boot "$label" && launchctl bootstrap system "$(unit_path "$label")"
}

watch_at_boot() {
	local label="${1:-$identifier.pkgtool-waiter.0}"
	rm -f "$root/Library/LaunchDaemons/$identifier".pkgtool-waiter.*.plist
	write_value "$root$(unit_path "$label")" "$(
		printf '%s\n' '<?xml version="1.0" encoding="UTF-8"?>' '<plist version="1.0"><dict>' \
			"<key>Label</key><string>$label</string>" \
			"<key>ProgramArguments</key><array><string>/bin/sh</string>" \
			"<string>$(xml_text "${state_dir#"$root"}/ctl")</string><string>watch</string></array>" \
			"<key>EnvironmentVariables</key><dict><key>PKGTOOL_WATCHER</key><string>$label</string></dict>" \
			'<key>RunAtLoad</key><true/>' '</dict></plist>'
	)"
}

xml_text() {
	printf '%s\n' "$1" | sed -e 's/&/\&amp;/g' -e 's/</\&lt;/g' -e 's/>/\&gt;/g'
}

end_watcher() {
	release_lock
	if [ -n "${PKGTOOL_WATCHER:-}" ]; then
		rm -f "$(unit_path "$PKGTOOL_WATCHER")"
		launchctl bootout "system/$PKGTOOL_WATCHER"
	fi
	exit 0
}
