package rpm

import (
	"fmt"
	"strings"

	"github.com/sassoftware/go-rpmutils"

	"github.com/pkgtool/pkgtool/internal/format/unpack"
	"github.com/pkgtool/pkgtool/internal/system"
)

// checkPlatform records an operating system or architecture that no Linux machine answers to.
func checkPlatform(h *headers, in *unpack.Reader) {
	if os := h.string(rpmutils.OS); os != "" && !strings.EqualFold(os, "linux") {
		in.Refused("header", fmt.Sprintf("it is for the operating system %.40q", os),
			"Build it for Linux: `rpmbuild --target ARCH-linux`, `fpm --rpm-os linux`, or nfpm's `platform: linux`.")
	}
	if arch := h.string(rpmutils.ARCH); !system.RPM.TakesArch(arch) {
		in.Refused("header", fmt.Sprintf("no machine has the architecture %.40q", arch), system.RPM.ArchRemedy(arch))
	}
}
