package sysdirs

import (
	"strings"
	"testing"
)

func TestShared(t *testing.T) {
	for dir := range strings.FieldsSeq(
		`/ /usr /opt /lib64 /usr/local /usr/local/bin /usr/local/share/man/man1 /lib/systemd/system
		/etc/sudoers.d /etc/apt/sources.list.d /private /private/etc /private/var/log /usr/share/icons/hicolor/48x48/apps
		/usr/lib/x86_64-linux-gnu /usr/lib64/python3.9/site-packages /Library/LaunchDaemons`) {
		if !Shared(dir) {
			t.Errorf("%s is not shared", dir)
		}
	}
	for dir := range strings.FieldsSeq(
		`/acme /opt/acme /etc/acme /etc/acme.d /etc/acme/conf.d /usr/local/acme /usr/share/doc/acme
		/var/lib/acme /libraries /usr/lib/python3/dist-packages/acme /etc/systemd/system/acme.service.d /Applications/Acme.app`) {
		if Shared(dir) {
			t.Errorf("%s is shared", dir)
		}
	}
}
