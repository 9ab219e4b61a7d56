package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	codecs  = []string{"gzip", "zstd"}
	formats = []string{"deb", "rpm"}
	// scaledJobs also run on a tenth of the small files.
	scaledJobs = []string{
		buildJob("deb", "gzip"), buildJob("rpm", "gzip"), verifyJob("deb", "gzip"), verifyJob("rpm", "gzip"),
	}
)

const (
	dpkgDeb  = "dpkg-deb -z6"
	buildPkg = "pkgtool build --no-verify, pkg"
	lintRPM  = "rpmlint, rpm, zstd"
	inspect  = "pkgtool inspect, deb, gzip"
	diff     = "pkgtool diff, deb, gzip"
)

func nfpmJob(format, codec string) string { return "nfpm, " + format + ", " + codec }
func buildJob(format, codec string) string {
	return "pkgtool build --no-verify, " + format + ", " + codec
}
func verifyJob(format, codec string) string { return "pkgtool verify, " + format + ", " + codec }
func verifiedBuildJob(format string) string { return "pkgtool build, " + format + ", gzip" }
func unpackJob(format string) string {
	return map[string]string{"deb": "dpkg-deb --fsys-tarfile", "rpm": "rpm2cpio"}[format] + ", gzip"
}

// job is one command. Those that read a package come after the one that writes it.
type job struct {
	name string
	args []string
	// output is the package that it writes, which is removed before each run.
	output string
	// lints is set if it fails when it has findings.
	lints bool
}

func jobsFor(s settings) (jobs []job) {
	packages := map[string]string{"deb": "bench_1.0.0-1_amd64.deb", "rpm": "bench-1.0.0-1.x86_64.rpm", "pkg": "*.pkg"}
	built := func(format, codec string) string { return format + "-" + codec + "/" + packages[format] }
	build := func(name, format, codec string, flags ...string) job {
		args := []string{s.pkgtool, "build", "pkgtool-" + codec + ".yaml", "--format", format, "-o", format + "-" + codec}
		return job{name: name, args: append(args, flags...), output: built(format, codec)}
	}
	jobs = append(jobs, job{
		name: dpkgDeb, args: strings.Fields("dpkg-deb --root-owner-group -Zgzip -z6 --build root dpkg.deb"),
		output: "dpkg.deb",
	})
	for _, codec := range codecs {
		for _, format := range formats {
			theirs := "nfpm." + format
			jobs = append(jobs,
				job{
					name: nfpmJob(format, codec), args: []string{
						s.nfpm, "package", "-f", "nfpm-" + codec + ".yaml", "-t", theirs,
					}, output: theirs,
				},
				build(buildJob(format, codec), format, codec, "--no-verify"))
		}
	}
	jobs = append(jobs, build(buildPkg, "pkg", "gzip", "--no-verify"),
		build(verifiedBuildJob("deb"), "deb", "gzip"), build(verifiedBuildJob("rpm"), "rpm", "gzip"),
		job{name: unpackJob("deb"), args: []string{"dpkg-deb", "--fsys-tarfile", built("deb", "gzip")}},
		job{name: unpackJob("rpm"), args: []string{"rpm2cpio", built("rpm", "gzip")}},
		job{name: lintRPM, args: []string{"rpmlint", built("rpm", "zstd")}, lints: true})
	for _, codec := range codecs {
		for _, format := range formats {
			jobs = append(jobs, job{name: verifyJob(format, codec), args: []string{s.pkgtool, "verify", built(format, codec)}})
		}
	}
	return append(jobs,
		job{name: inspect, args: []string{s.pkgtool, "inspect", built("deb", "gzip")}},
		job{name: diff, args: []string{s.pkgtool, "diff", built("deb", "gzip"), built("deb", "gzip")}})
}

// measurement is one job's result: its median time, and its greatest memory.
type measurement struct {
	time         time.Duration
	size, memory int64
}

// results holds the measurements by workload, and then by job.
type results map[string]map[string]measurement

// rerunBudget is how long a job may have taken in all and still be run again.
const rerunBudget = 30 * time.Second

// measure takes turns among the jobs, so that a busy spell falls on all alike.
func measure(ctx context.Context, dir string, jobs []job, runs int) (map[string]measurement, error) {
	measured, times, spent := map[string]measurement{}, map[string][]time.Duration{}, map[string]time.Duration{}
	for round := range runs {
		fmt.Fprintf(os.Stderr, "%s: round %d of %d\n", filepath.Base(dir), round+1, runs)
		for _, j := range jobs {
			if spent[j.name] > rerunBudget {
				continue
			}
			one, err := j.run(ctx, dir)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", j.name, err)
			}
			spent[j.name] += one.time
			sorted := append(times[j.name], one.time)
			slices.Sort(sorted)
			times[j.name] = sorted
			measured[j.name] = measurement{
				(sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2, one.size, max(one.memory, measured[j.name].memory),
			}
		}
	}
	return measured, nil
}

func (j job) run(ctx context.Context, dir string) (measurement, error) {
	if path := j.findOutput(dir); path != "" {
		if err := os.Remove(path); err != nil {
			return measurement{}, err
		}
	}
	var complaints bytes.Buffer
	command := exec.CommandContext(ctx, j.args[0], j.args[1:]...)
	command.Dir, command.Stderr = dir, &complaints
	start := time.Now()
	err := command.Run()
	taken := time.Since(start)
	// rpmlint's status for findings is 64 or more; a crash gives 1.
	if err != nil && (!j.lints || command.ProcessState.ExitCode() < 64) {
		return measurement{}, fmt.Errorf("%w\n%s", cmp.Or(ctx.Err(), err), &complaints)
	}
	result := measurement{time: taken, memory: peakMemory(command.ProcessState)}
	if j.output != "" {
		info, err := os.Stat(j.findOutput(dir))
		if err != nil {
			return measurement{}, fmt.Errorf("it did not write %s", j.output)
		}
		result.size = info.Size()
	}
	return result, nil
}

func (j job) findOutput(dir string) string {
	if found, _ := filepath.Glob(filepath.Join(dir, j.output)); j.output != "" && len(found) > 0 {
		return found[0]
	}
	return ""
}
