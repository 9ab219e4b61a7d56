package scriptlet

import (
	"bytes"
	"path"
)

// controlOutline is what pkgtool's ctl does for the scripts that call it. ctl
// decides from the machine's state, of which an evaluation knows nothing, so
// following its loop would cost much and show only that anything may happen.
const controlOutline = `#!/bin/sh
prefix=${0%/*}
read -r generation unit <"$prefix/.state/staged"
case $1 in
add-package)
	mkdir -p "$prefix/.state" "$prefix/versions"
	ln -sfn "versions/$generation" "$prefix/current"
	if [ -f "$prefix/.packages/$2/activated" ]; then
		/bin/sh "$prefix/.packages/$2/activated" || exit
	fi
	if [ -f "$prefix/.packages/$2/rolled-back" ] && [ -n "$generation" ]; then
		/bin/sh "$prefix/.packages/$2/rolled-back" failed restored reason || true
	fi
	;;
settle)
	if [ -d /run/systemd/system ] && [ -n "$unit" ]; then
		systemctl try-restart "$unit" || true
	elif [ -x /bin/launchctl ] && [ -n "$unit" ]; then
		launchctl kickstart -k "system/$unit" || true
	fi
	;;
esac
`

// isControl recognises pkgtool's ctl by its place and its opening.
func (h *host) isControl(name string, text []byte) bool {
	return path.Base(name) == "ctl" && h.files.Get(path.Dir(name)+"/.packages") != nil &&
		bytes.HasPrefix(text, []byte("#!/bin/sh\n# Activates versions of this product"))
}
