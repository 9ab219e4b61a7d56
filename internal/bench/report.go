package main

import (
	"fmt"
	"io"
	"strings"
	"time"
)

func megabytes(size int64) string {
	if size < 1e6 {
		return fmt.Sprintf("%.1f kB", float64(size)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(size)/1e6)
}

func seconds(taken time.Duration) string {
	if taken < 100*time.Millisecond {
		return fmt.Sprintf("%.1f ms", taken.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", taken.Seconds())
}

func printMeasurements(out io.Writer, title string, jobs []job, measured map[string]measurement) {
	fmt.Fprintf(out, "### %s\n\n| Command | Time | Package | Peak memory |\n|---|--:|--:|--:|\n", title)
	for _, j := range jobs {
		m, size := measured[j.name], ""
		if m.size > 0 {
			size = megabytes(m.size)
		}
		fmt.Fprintf(out, "| %s | %s | %s | %d MiB |\n", j.name, seconds(m.time), size, m.memory>>20)
	}
	fmt.Fprintln(out)
}

// table prints one row for each target.
type table struct{ out io.Writer }

func (t table) row(work, target, result string, met bool) {
	fmt.Fprintf(t.out, "| %s | %s | %s | %s |\n", work, target, result,
		map[bool]string{true: "met", false: "**missed**"}[met])
}

func (t table) faster(work string, ours, peer time.Duration, factor float64, peerName string) {
	ratio := peer.Seconds() / ours.Seconds()
	t.row(work, fmt.Sprintf("%gx as fast as %s", factor, peerName), fmt.Sprintf("%.2fx", ratio), ratio >= factor)
}

func (t table) within(work string, ours, base time.Duration, factor float64, baseName string) {
	ratio := ours.Seconds() / base.Seconds()
	t.row(work, fmt.Sprintf("at most %gx the time of %s", factor, baseName), fmt.Sprintf("%.2fx", ratio), ratio <= factor)
}

func (t table) size(work string, ours, peer int64, percent float64) {
	larger := 100 * (float64(ours)/float64(peer) - 1)
	t.row(work, fmt.Sprintf("at most %g%% larger than nfpm's", percent), fmt.Sprintf("%+.1f%%", larger), larger <= percent)
}

func (t table) memory(workload string, measured map[string]measurement) {
	for _, codec := range codecs {
		limit, peak := map[string]int64{"gzip": 150, "zstd": 256}[codec], int64(0)
		for name, m := range measured {
			if (strings.HasPrefix(name, "pkgtool build") || strings.HasPrefix(name, "pkgtool verify")) &&
				strings.HasSuffix(name, "zstd") == (codec == "zstd") {
				peak = max(peak, m.memory>>20)
			}
		}
		t.row("build and verify, "+codec+", "+workload, fmt.Sprintf("under %d MiB", limit),
			fmt.Sprintf("%d MiB", peak), peak < limit)
	}
}

// printTargets judges the targets of the workloads that were run.
func printTargets(out io.Writer, all results) {
	fmt.Fprint(out, "### Targets\n\nOn the CPython tree, unless the row names another workload.\n\n"+
		"| Work | Target | Result | |\n|---|---|--:|---|\n")
	t := table{out}
	if python := all["python"]; python != nil {
		t.building(python)
		t.reading(python)
		t.memory("CPython tree", python)
	}
	if huge := all["huge"]; huge != nil {
		t.memory("large file", huge)
	}
	if many := all["many"]; many != nil {
		for _, name := range scaledJobs {
			t.within(name+", many small files", many[name].time, all["tenth"][name].time, 11, "a tenth as many")
		}
	}
}

func (t table) building(m map[string]measurement) {
	for _, format := range formats {
		ours, nfpm := buildJob(format, "gzip"), m[nfpmJob(format, "gzip")]
		peer, peerName := min(nfpm.time, m[dpkgDeb].time), "the faster of nfpm and dpkg-deb"
		t.faster(ours, m[ours].time, peer, 3, peerName)
		t.size(ours, m[ours].size, nfpm.size, 2)
		t.faster(verifiedBuildJob(format), m[verifiedBuildJob(format)].time, peer, 2, peerName)

		ours, nfpm = buildJob(format, "zstd"), m[nfpmJob(format, "zstd")]
		t.faster(ours, m[ours].time, nfpm.time, map[string]float64{"deb": 2, "rpm": 1.4}[format], "nfpm")
		t.size(ours, m[ours].size, nfpm.size, 5)
	}
	t.within(buildPkg, m[buildPkg].time, m[buildJob("deb", "gzip")].time, 1.3, "the deb")
}

func (t table) reading(m map[string]measurement) {
	for _, format := range formats {
		t.within(verifyJob(format, "gzip"), m[verifyJob(format, "gzip")].time, m[unpackJob(format)].time, 2,
			"only decompressing")
	}
	t.faster(verifyJob("rpm", "zstd"), m[verifyJob("rpm", "zstd")].time, m[lintRPM].time, 8, "rpmlint")
	t.within(inspect, m[inspect].time, m[verifyJob("deb", "gzip")].time, 1.2, "verify")
	t.within(diff, m[diff].time, m[verifyJob("deb", "gzip")].time, 2, "verify")
}
