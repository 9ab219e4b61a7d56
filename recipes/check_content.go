package recipes

import (
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
)

var ownerName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]{0,31}$`)

// decode leaves the entry empty if it is for another format, and so needs none
// of its variables or files.
func (c *Content) decode(d *decoder, n *node, k key) {
	var packager string
	if given := n.get("packager"); given != nil {
		packager, _ = d.text(given, key{name: "packager"})
	}
	switch {
	case slices.Contains(foreignFormats, packager):
		d.noteForeign(packager)
	case system.Of(artifact.Format(packager)).Installs():
		d.noteUnused(n, "this entry", packager)
	default:
		packager = ""
	}
	if !d.keysOnly && !serves(packager, d.format) {
		return
	}
	var expand bool
	if given := n.get("expand"); given != nil && readBool(given.text, &expand) == "" && expand {
		for _, value := range []*node{n.get("src"), n.get("dst")} {
			if value != nil {
				value.text = bareVariable.ReplaceAllString(value.text, "$${$1}")
			}
		}
	}
	d.structure(n, reflect.ValueOf(c).Elem(), k)
	if c.Type.Role == artifact.Ghost && !system.Of(d.format).Unpacking.Ghosts {
		d.noteUnused(n, "a ghost", string(system.RPM.Format))
		*c = Content{}
	}
}

func (c *Content) check(d *decoder) {
	if d.given(&c.Type) && !d.usable(&c.Type) {
		return
	}
	c.checkDst(d)
	switch hasContent := c.Type.Shape != Dir && c.Type.Role != artifact.Ghost; {
	case !hasContent && c.Type.Shape == Dir && d.usable(&c.Src) && c.Src.Path != "":
		// As in nfpm, the directory takes only its mode from src.
		d.locate(&c.Src, false)
	case !hasContent && c.Src.Path != "":
		d.noteAt(&c.Src, "a ghost has no content, so src is not read")
	case !hasContent:
	case !d.given(&c.Src):
		d.lacks(d.nodes[c], "add it, or write type: dir for an empty directory", "src")
	case c.Src.Path == "":
		d.reject(&c.Src, "give it a value", "src is empty")
	case c.Type.Shape != Symlink:
		d.locate(&c.Src, c.Type.Shape == Files && !d.recipe.DisableGlobbing)
	}
	c.checkFileInfo(d)
	for i, pattern := range c.DisownSubtree {
		c.DisownSubtree[i] = d.onTarget(path.Clean("/" + pattern))
		if !doublestar.ValidatePattern(pattern) {
			d.reject(&c.DisownSubtree[i], "write a directory, or a pattern such as /opt/*", "%q is not a pattern", pattern)
		}
	}
}

// checkDst cleans the path, but keeps a final slash where that means something.
func (c *Content) checkDst(d *decoder) {
	if !d.usable(&c.Dst) {
		return
	}
	into := strings.HasSuffix(c.Dst, "/") && c.Type.Shape == Files && c.Type.Role != artifact.Ghost
	if strings.HasPrefix(c.Dst, "~") || strings.HasPrefix(c.Dst, `\`) {
		d.reject(&c.Dst, "write an absolute path, with forward slashes", "dst cannot be %q", c.Dst)
	}
	c.Dst = "/" + c.Dst
	if !d.absolute(&c.Dst, "dst") {
		return
	}
	if c.Dst == "/" && c.Type.Shape != Tree && !into {
		d.reject(&c.Dst, "name a path beneath it", "dst cannot be the root directory")
	}
	if into && c.Dst != "/" {
		c.Dst += "/"
	}
}

func (c *Content) checkFileInfo(d *decoder) {
	info := &c.FileInfo
	for _, name := range []*string{&info.Owner, &info.Group} {
		if *name == "0" {
			*name = "root"
		}
		if *name != "" && !ownerName.MatchString(*name) {
			d.reject(name, withBraces(*name, "write a name: packages do not store numeric IDs"),
				"%q is not the name of a user or group", *name)
		}
	}
	switch {
	case c.Type.Shape == Symlink && info.Mode.Given:
		d.noteAt(&info.Mode, "a symlink has no mode of its own")
	case c.Type.Shape == Dir && info.Mode.Given && info.DirMode.Given:
		d.reject(&info.DirMode, "keep mode", "mode and dir_mode are both given for one directory")
	}
	if c.Type.Shape == Symlink || c.Type.Role == artifact.Ghost {
		d.reject(&info.DirMode, "remove it", "this entry has no directory for dir_mode to apply to")
	}
	if c.Type.Shape == Symlink || c.Type.Shape == Dir || c.Type.Role == artifact.Ghost {
		d.noteAt(&c.DisownSubtree, "this entry has no subtree to disown")
	}
	if c.Type.Shape == Symlink || c.Type.Shape == Dir || c.Type.Role == artifact.Ghost || c.Type.Role.IsConfig() {
		d.reject(&info.Capabilities, "set them on the program itself", "only a program can have capabilities")
	}
	if fix := checkCapabilities(info.Capabilities); fix != "" {
		d.reject(&info.Capabilities, fix, "capabilities cannot be %q", info.Capabilities)
	}
}

var capabilityClause = regexp.MustCompile(`^([a-z_,]*)((?:[=+-][eip]*)+)$`)

// capabilityNames are those of capabilities(7), without "cap_".
var capabilityNames = strings.Fields(`audit_control audit_read audit_write block_suspend bpf checkpoint_restore chown
	dac_override dac_read_search fowner fsetid ipc_lock ipc_owner kill lease linux_immutable mac_admin mac_override mknod
	net_admin net_bind_service net_broadcast net_raw perfmon setfcap setgid setpcap setuid sys_admin sys_boot sys_chroot
	sys_module sys_nice sys_pacct sys_ptrace sys_rawio sys_resource sys_time sys_tty_config syslog wake_alarm`)

// checkCapabilities follows cap_from_text(3). A bad text would fail the install.
func checkCapabilities(text string) (fix string) {
	for clause := range strings.FieldsSeq(strings.ToLower(text)) {
		match := capabilityClause.FindStringSubmatch(clause)
		if match == nil {
			return "write names and flags, as in cap_net_raw,cap_net_admin=ep"
		}
		for name := range strings.SplitSeq(match[1], ",") {
			short, prefixed := strings.CutPrefix(name, "cap_")
			if match[1] == "" || name == "all" || prefixed && slices.Contains(capabilityNames, short) {
				continue
			}
			if near := suggest.Nearest(short, capabilityNames); near != "" {
				return "did you mean cap_" + near + "?"
			}
			return "capabilities(7) lists the names"
		}
	}
	return ""
}
