package lifecycle

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// BenchmarkUpgradeScripts times all the maintainer scripts of one upgrade of a
// bundle of 10,000 files with a running service: clone, swap, restart, check and
// the sweep of an old version, whose files are then deleted in the background.
// The health command passes at once.
func BenchmarkUpgradeScripts(b *testing.B) {
	for _, format := range []artifact.Format{artifact.Deb, artifact.RPM} {
		b.Run(string(format), func(b *testing.B) {
			m := boot(b, format)
			p := product{version: "1.0.0", bundle: "keep: 1", service: "health: {command: [/bin/true], stable_for: 1s}", files: map[string]string{}}
			for i := range 10_000 {
				p.files[fmt.Sprintf("tree/lib/packages/package%d/module%d.py", i/10, i)] = strconv.Itoa(i)
			}
			files := m.offer(p)
			m.quietly(m.bare(files))
			// The shell that runs each script logs its elapsed, user and system seconds.
			m.write("/bin/sh.new", `#!/bin/bash
case $1 in /var/lib/dpkg/* | /var/tmp/rpm-tmp.*) ;; *) exec dash "$@" ;; esac
TIMEFORMAT='%R %U %S'
{ time dash "$@" 2>&3; } 3>&2 2>>/tmp/seconds
`)
			m.run("mv /bin/sh.new /bin/sh")
			var elapsed, cpu float64
			for b.Loop() {
				m.idle()
				m.quietly("rm -f /tmp/seconds; " + m.bare(files))
				for line := range strings.Lines(m.run("cat /tmp/seconds")) {
					var wall, user, system float64
					_, err := fmt.Sscan(line, &wall, &user, &system)
					check(b, err)
					elapsed, cpu = elapsed+wall, cpu+user+system
				}
			}
			entries, err := strconv.Atoi(m.run("wc -l </opt/acme/current/.pkgtool/manifest"))
			check(b, err)
			b.ReportMetric(float64(entries), "entries")
			b.ReportMetric(elapsed/float64(b.N), "script-s/op")
			b.ReportMetric(cpu/float64(b.N), "script-cpu-s/op")
		})
	}
}

// BenchmarkRestartAfterJob times how long after the end of the job that upgraded
// it the service answers with the new version.
func BenchmarkRestartAfterJob(b *testing.B) {
	for _, format := range []artifact.Format{artifact.Deb, artifact.RPM} {
		for _, starter := range []string{"fork", "fork systemd-run --quiet --scope", "run"} {
			b.Run(string(format)+"/"+starter, func(b *testing.B) {
				m := boot(b, format)
				versions := []string{"1.0.0", "2.0.0"}
				upgrades := []string{
					m.installing(product{version: versions[0], service: busyProbe}),
					m.installing(product{version: versions[1], service: busyProbe}),
				}
				m.quietly(upgrades[0])
				next, slowest := 1, 0
				for b.Loop() {
					milliseconds, err := strconv.Atoi(m.run("acme " + starter + " " + upgrades[next] + ` >/dev/null; ended=$(date +%s%3N)
						until [ "$(acme ping 2>&1)" = ` + versions[next] + ` ]; do sleep 0.05; done; echo $(($(date +%s%3N) - ended))`))
					check(b, err)
					m.settled(versions[next])
					next, slowest = 1-next, max(slowest, milliseconds)
				}
				b.ReportMetric(float64(slowest)/1000, "slowest-s")
			})
		}
	}
}
