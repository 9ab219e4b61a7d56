package verify

import (
	"encoding/binary"
	"strconv"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
	"github.com/pkgtool/pkgtool/internal/binary/applesign/applesigntest"
)

// twin says which of a rule's two releases to check. They differ only where the case calls pick.
type twin struct {
	*testing.T
	broken bool
}

func pick[T any](t twin, broken, sound T) T {
	if t.broken {
		return broken
	}
	return sound
}

func (t twin) check(packages ...*fixtures.Builder) outcome { return given(t.T, packages...) }

func (t twin) checkFor(supports string, pkg *fixtures.Builder) outcome {
	return givenWith(t.T, promising(supports), pkg)
}

type ruleCase func(twin) outcome

// elfCase and intelCase are for a fault in the one program of a deb or a pkg.
func elfCase(broken, sound string) ruleCase {
	return func(t twin) outcome { return t.check(withSO(debOf(pick(t, broken, sound)))) }
}

func intelCase(broken, sound string) ruleCase {
	return func(t twin) outcome { return intelPkg(t.T, withGreet(intelPkgOf(pick(t, broken, sound)))) }
}

// inScript is for a fault in one script of a deb.
func inScript(kind artifact.ScriptKind, broken, sound string) ruleCase {
	return func(t twin) outcome {
		pkg := fixtures.Deb().Exec("/opt/acme/1.0/tool", "#!/bin/sh\n").Depends("curl")
		return t.check(pkg.Script(kind, pick(t, broken, sound)))
	}
}

// inRestart is for a fault in how a deb's postinst restarts its daemon.
func inRestart(broken string) ruleCase {
	return func(t twin) outcome {
		return t.check(withDaemon(fixtures.Deb(), "").Script(postinst, pick(t, broken, politeRestart)))
	}
}

// ruleCases holds, for every rule, a release with that one fault and its repaired twin.
var ruleCases = map[string]ruleCase{
	"unreadable": func(t twin) outcome {
		program := fixtures.Binary("elf/static-amd64")
		return t.check(fixtures.Deb().Binary(appPath, pick(t, program[:70], program)))
	},
	"package-signature": func(t twin) outcome {
		return t.check(fixtures.RPM().With(func(a *artifact.Artifact, _ *artifact.Package) {
			a.Signature.Status = pick(t, artifact.Broken, artifact.Untrusted)
		}))
	},
	"path-unsafe": func(t twin) outcome {
		pkg := fixtures.Deb().Exec("/usr/bin/acme", "#!/bin/sh\n")
		return t.check(pkg.Link(pick(t, "/bin/acme", "/bin/acme2"), "/usr/bin/acme"))
	},
	"package-refused": func(t twin) outcome {
		return t.checkFor(pick(t, "el-7", "el-8"), fixtures.RPM().Depends("mawk | gawk"))
	},
	"file-conflict": func(t twin) outcome {
		return t.check(fixtures.Deb().File("/opt/acme/a", ""),
			fixtures.Deb().Named("acme-cli").File(pick(t, "/opt/acme/a", "/opt/acme/b"), ""))
	},
	"file-ignored": func(t twin) outcome {
		return t.check(withConfig(fixtures.Deb(), "/etc/logrotate.d/acme", "").Mode(pick[artifact.Mode](t, 0o664, 0o644)))
	},
	"path-missing": func(t twin) outcome {
		return t.check(debOf("static-amd64").
			File("/usr/share/applications/acme.desktop", "[Desktop Entry]\nExec="+pick(t, "/opt/acme/app", appPath)+" %U\n"))
	},
	"bundle-path": func(t twin) outcome {
		return t.check(withConfig(staging(fixtures.Deb()), "/etc/acme.conf",
			"plugins = /opt/acme/"+pick(t, "lib", "current/lib")+"\n"))
	},
	"compression-unsupported": func(t twin) outcome {
		return t.checkFor("debian-11", fixtures.Deb().With(func(a *artifact.Artifact, _ *artifact.Package) {
			a.Streams = []artifact.Stream{{Member: "data.tar", Codec: pick(t, artifact.Zstd, artifact.Gzip), Parts: 1}}
		}))
	},
	"waiver-unused": func(t twin) outcome {
		options := waiving("symlink-broken", pick(t, "/opt/acme/other", "/opt/acme/loop"))
		options.Policy.Waive = append(options.Policy.Waive, Waiver{Rule: "symlink-broken", Reason: "known"})
		return givenWith(t.T, options, fixtures.Deb().Link("/opt/acme/loop", "loop"))
	},
	"symlink-broken": func(t twin) outcome {
		return t.check(fixtures.Deb().File("/opt/acme/data", "").Link("/opt/acme/link", pick(t, "date", "data")))
	},
	"case-collision": func(t twin) outcome {
		return t.check(fixtures.Pkg().File("/opt/acme/README", "").File("/opt/acme/"+pick(t, "readme", "notes"), ""))
	},
	"interpreter-missing": func(t twin) outcome {
		pkg := fixtures.Deb().Exec("/usr/bin/acme", "#!/usr/bin/python3\n")
		return t.check(pkg.Depends(pick(t, "libc6", "python3")))
	},
	"build-path": func(t twin) outcome {
		return t.check(fixtures.Deb().File("/opt/acme/a.pth", pick(t, "/home/ci/src\n", "../src\n")))
	},
	"mode-unusable": func(t twin) outcome {
		return t.check(debOf("static-amd64").Mode(pick[artifact.Mode](t, 0o644, 0o755)).Link("/usr/bin/acme", appPath))
	},
	"root-runs-writable": func(t twin) outcome {
		return t.check(serving("", appPath).Code(appPath, "elf/static-amd64").Owner(pick(t, "acme", "root"), "root"))
	},
	"owner-unknown": func(t twin) outcome {
		return t.check(fixtures.Deb().File("/opt/acme/a", "").Owner(pick(t, "runner", "www-data"), "root"))
	},
	"system-dir-claimed": func(t twin) outcome { return t.check(fixtures.RPM().Dir(pick(t, "/usr/bin", "/opt/acme"))) },
	"config-overwritten": func(t twin) outcome {
		return t.check(fixtures.Deb().File("/etc/acme.conf", "").Role(pick(t, artifact.Plain, artifact.ConfigNoReplace)))
	},

	"python-abi": func(t twin) outcome {
		module := "/opt/acme/lib/python3.11/_fast.cpython-" + pick(t, "310", "311") + "-x86_64-linux-gnu.so"
		return t.check(shippingPython("3.11").Code(module, "elf/libgreet-amd64"))
	},
	"pyc-stale": func(t twin) outcome {
		header := []uint32{0, uint32(fixtures.BuildTime.Unix()) - pick[uint32](t, 1, 0), 0}
		cache := fixtures.Must(binary.Append([]byte("\xa7\r\r\n"), binary.LittleEndian, header))(t)
		pkg := shippingPython("3.11").File("/opt/acme/lib/a.py", "")
		return t.check(pkg.File("/opt/acme/lib/__pycache__/a.cpython-311.pyc", string(cache)))
	},

	"arch-missing": func(t twin) outcome { return t.check(debOf(pick(t, "static-arm64", "static-amd64"))) },
	"dlopen-missing": func(t twin) outcome {
		options := Options{Policy: Policy{Require: []Requirement{{Path: soPath}}}}
		return givenWith(t.T, options, fixtures.Deb().Code(pick(t, soPath+".0", soPath), "elf/libgreet-amd64"))
	},
	"dlopen-host": func(t twin) outcome {
		pkg := searching().File(searchingModule, fixtures.HostSearch)
		return t.check(pkg.Link("/opt/acme/lib/"+pick(t, "libcrypto.1.dylib", "libcrypto.dylib"), "libcrypto.1.1.dylib"))
	},
	"symbol-missing": func(t twin) outcome {
		return t.check(debOf("app-amd64").Code(soPath, pick(t, "elf/libgreet-hollow", "elf/libgreet-amd64")))
	},
	"load-limit": func(t twin) outcome {
		searched := strings.Repeat("/x\n", pick(t, dynlink.MaxSteps/19, 100))
		pkg := fixtures.RPM().File("/etc/ld.so.conf.d/acme.conf", searched).Code("/x/libc.so.6", "elf/libc")
		for i := range 20 {
			pkg.Code(appPath+strconv.Itoa(i), "elf/plain-amd64")
		}
		return t.check(pkg)
	},

	"host-architectures": func(t twin) outcome {
		hosts := []artifact.Arch{artifact.ARM64, artifact.AMD64}
		return t.check(pkgOf("plain-arm64", pick(t, hosts, hosts[:1])...))
	},
	"bundle-relocatable": func(t twin) outcome {
		return t.check(armPkgOf("plain-arm64").With(func(_ *artifact.Artifact, pkg *artifact.Package) {
			pkg.Component.Relocatable = pick(t, []string{"com.example.app"}, nil)
		}))
	},
	"dylib-host": func(t twin) outcome {
		return t.check(armPkgOf(pick(t, "homebrew-arm64", "app-arm64")).Code(dylibPath, "macho/libgreet-arm64"))
	},
	"dylib-arch": func(t twin) outcome {
		pkg := pkgOf("app-fat", artifact.AMD64, artifact.ARM64)
		return t.check(pkg.Code(dylibPath, pick(t, "macho/libgreet-amd64", "macho/libgreet-fat")))
	},
	"dylib-trap": intelCase("system-crypto", "app-amd64"),
	"dylib-missing": func(t twin) outcome {
		return t.check(armPkgOf("app-arm64").Code(pick(t, "/opt/acme/libgreet.dylib", dylibPath), "macho/libgreet-arm64"))
	},
	"rpath-shadow":   intelCase("rpath-host-first", "app-amd64"),
	"load-duplicate": intelCase("rpath-twice", "app-amd64"),
	"install-name-clash": func(t twin) outcome {
		return intelPkg(t.T, intelPkgOf("host").Code("/opt/acme/lib/libword.dylib", "macho/libword").
			Code("/opt/acme/a/x.so", "macho/plugin-beside").Code("/opt/acme/b/y.so", "macho/plugin-beside").
			Code("/opt/acme/a/libgreet.dylib", "macho/libgreet-amd64").
			Code("/opt/acme/b/libgreet.dylib", pick(t, "macho/libgreet-chained", "macho/libgreet-amd64")))
	},
	"macho-rejected": func(t twin) outcome {
		const arm64, ppc64 = 0x0100000c, 0x01000012
		label := []uint32{pick[uint32](t, ppc64, arm64)}
		program := edited(t.T, fixtures.Binary("macho/plain-fat"), binary.BigEndian, []uint32{arm64}, label)
		return t.check(macPkg().Binary(appPath, program))
	},
	"macho-platform": func(t twin) outcome {
		return t.check(armPkgOf("app-arm64").Code(dylibPath, pick(t, "macho/libgreet-ios-arm64", "macho/libgreet-arm64")))
	},
	"macos-too-old": func(t twin) outcome {
		return t.checkFor(pick(t, "macos-10.15", "macos-11"), pkgOf("plain-fat", artifact.AMD64, artifact.ARM64))
	},
	"signature-invalid": func(t twin) outcome { return t.check(armPkgOf(pick(t, "unsigned-arm64", "plain-arm64"))) },
	"library-validation": func(t twin) outcome {
		identity := applesigntest.NewAuthority(t).Identity(applesign.Application, "")
		return t.check(fixtures.Pkg(artifact.ARM64).Binary(appPath, signedAs(t.T, identity, "OURS", "macho/app-arm64")).
			Binary(dylibPath, signedAs(t.T, identity, pick(t, "THEIRS", "OURS"), "macho/libgreet-arm64")))
	},
	"notary-ready": func(t twin) outcome {
		pkg := fixtures.Pkg(artifact.ARM64).With(func(a *artifact.Artifact, _ *artifact.Package) {
			a.Signature = artifact.Signature{
				Status: artifact.Untrusted, Signer: "Developer ID Installer: Acme (OURS)", Timestamped: pick(t, false, true),
			}
		})
		return givenWith(t.T, Options{Policy: Policy{Enable: []string{"notary-ready"}}}, pkg)
	},

	"so-missing":      elfCase("app-no-path", "app-amd64"),
	"elf-interpreter": elfCase("interpreter-nix", "plain-amd64"),
	"rpath-unsafe":    elfCase("rpath-tmp", "app-absolute"),
	"runpath-not-inherited": func(t twin) outcome {
		pkg := debOf(pick(t, "app-amd64", "app-rpath"))
		return t.check(pkg.Code(soPath, "elf/libgreet-chained").Code(wordPath, "elf/libword"))
	},
	"origin-privileged": func(t twin) outcome {
		return t.check(withSO(debOf(pick(t, "app-amd64", "app-absolute")).Mode(0o4755)))
	},
	"libc-bundled": func(t twin) outcome {
		return t.check(debOf(pick(t, "host", "interpreter-own")).
			Code("/opt/acme/lib/libc.so.6", "elf/libc").Code("/opt/acme/lib/ld.so", "elf/libword"))
	},
	"provides-leak": func(t twin) outcome {
		pkg := fixtures.RPM().Code(pick(t, soPath, "/usr/lib64/libgreet.so.1"), "elf/libgreet-amd64")
		return t.check(pkg.Relate(artifact.Provides, "libgreet.so.1()(64bit)"))
	},
	"symbol-version": func(t twin) outcome {
		return t.checkFor(pick(t, "debian-11", "debian-12"),
			debOf("glibc-2.34").Depends(pick(t, "libc6", "libc6 >= 2.34")))
	},
	"depends-unmet": func(t twin) outcome {
		return t.checkFor("debian-12", debOf("glibc-2.34").Depends(pick(t, "libc6 >= 2.38", "libc6 >= 2.34")))
	},
	"depends-too-weak": func(t twin) outcome {
		return t.check(debOf("glibc-2.34").Depends(pick(t, "libc6 >= 2.28", "libc6 >= 2.34")))
	},
	"page-size": func(t twin) outcome {
		return t.checkFor("el-8", rpmOf(pick(t, "small-pages-arm64", "plain-arm64")).Arch(artifact.ARM64))
	},
	"isa-level": func(t twin) outcome { return t.checkFor("el-9", rpmOf(pick(t, "x86-64-v3", "plain-amd64"))) },
	"exec-stack": func(t twin) outcome {
		return t.checkFor("debian-13", debOf("host").Code(pluginPath, pick(t, "elf/plugin-execstack", "elf/plugin-amd64")))
	},
	"runtime-shadow": func(t twin) outcome {
		pkg := debOf("needs-cxx-and-gl").Depends("libgl1", "libstdc++6")
		return t.check(pkg.Code(pick(t, "/opt/acme/lib", "/opt/acme/spare")+"/libstdc++.so.6", "elf/libstdcxx-3.4.21"))
	},

	"script-syntax":      inScript(postinst, "if true; then echo", "if true; then echo; fi"),
	"script-fails":       inScript(postinst, "chmod 700 /opt/acme/tool", "chmod 700 /opt/acme/1.0/tool"),
	"script-link-broken": inScript(postinst, "ln -sf /opt/acme/tool /bin/t", "ln -sf /opt/acme/1.0/tool /bin/t"),
	"script-overwrites-config": inScript(postinst, "echo a >/etc/acme.conf",
		"[ -e /etc/acme.conf ] || echo a >/etc/acme.conf"),
	"script-wrong-argument":    inScript(prerm, `if [ "$1" = 0 ]; then echo; fi`, `if [ "$1" = remove ]; then echo; fi`),
	"script-upgrade-removes":   inScript(postrm, "rm -rf /opt/acme", `[ "$1" != purge ] || rm -rf /opt/acme`),
	"script-unsafe-delete":     inScript(postrm, `[ "$1" != purge ] || rm -r /opt`, `[ "$1" != purge ] || rm -rf /opt/a`),
	"script-interactive":       inScript(postinst, "read server", "read server </etc/hostname"),
	"script-tool-missing":      inScript(postinst, "/opt/acme/1.0/setup", "/opt/acme/1.0/tool"),
	"script-systemd-unguarded": inScript(postinst, "systemctl daemon-reload", "systemctl daemon-reload || true"),
	"script-not-repeatable":    inScript(postinst, "mkdir /var/lib/acme", "mkdir -p /var/lib/acme"),
	"script-network":           inScript(postinst, "curl https://example.com/key", "curl http://127.0.0.1/key"),
	"script-tmp":               inScript(postinst, "date >/tmp/acme.state", `date >"$(mktemp)"`),
	"swap-not-atomic":          inScript(postinst, "ln -sf 1.0 /opt/acme/current", "ln -sfn 1.0 /opt/acme/current"),

	"service-broken": func(t twin) outcome {
		return t.check(withDaemon(fixtures.Deb(), pick(t, "User=acme", "User=nobody")).Script(postinst, politeRestart))
	},
	"restart-missing": inRestart("systemctl daemon-reload || true"),
	"restart-unsafe":  inRestart("systemctl try-restart acme || true\nsystemctl daemon-reload || true"),

	"upgrade-in-place": func(t twin) outcome {
		start := pick(t, "/opt/acme/bin", "/usr/bin") + "/python3 /opt/acme/agent.py"
		return t.check(withPython(fixtures.Deb(), "3.11", start).Depends("python3"))
	},
	"upgrade-version": func(t twin) outcome {
		return givenUpgrade(t.T, fixtures.Deb().Version(pick(t, "2.0rc1", "2.0~rc1")), fixtures.Deb().Version("2.0"))
	},
	"upgrade-type-change": func(t twin) outcome {
		next := fixtures.Deb().Version("2").File("/opt/acme/lib64/a", "")
		next.Link(pick(t, "/opt/acme/lib", "/opt/acme/libs"), "lib64")
		return givenUpgrade(t.T, fixtures.Deb().File("/opt/acme/lib/a", ""), next)
	},
	"upgrade-file-conflict": func(t twin) outcome {
		next := fixtures.Deb().Named("acme-agent").Version("2").File("/opt/acme/a", "")
		return givenUpgrade(t.T, fixtures.Deb().File("/opt/acme/a", ""),
			next.Relate(artifact.Replaces, pick(t, "acme < 1.0", "acme < 2")))
	},
	"upgrade-renamed": func(t twin) outcome {
		next := fixtures.RPM().Named("acme-agent").Version("2")
		return givenUpgrade(t.T, fixtures.RPM(), next.Relate(artifact.Replaces, pick(t, "acme < 1.0", "acme <= 1.0")))
	},
	"upgrade-old-script": func(t twin) outcome {
		release := func(version string) *fixtures.Builder {
			return withDaemon(fixtures.RPM().Version(version), "").Script(postinst, politeRestart)
		}
		old := release("1").Script(prerm, pick(t, "", "[ $1 != 0 ] || ")+"systemctl disable acme || :")
		return givenUpgrade(t.T, old, release("2"))
	},
	"upgrade-support-drop": func(t twin) outcome {
		return givenUpgrade(t.T, macPkg(), pick(t, fixtures.Pkg(artifact.ARM64), macPkg()).Version("2"))
	},
}
