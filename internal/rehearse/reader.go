package rehearse

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
)

// unreadAtRunTime holds files that no running program needs.
var unreadAtRunTime = []string{
	"/usr/share/doc", "/usr/share/man", "/usr/share/info", "/usr/share/licenses", "/usr/lib/.build-id",
	"/lib/systemd", "/usr/lib/systemd",
	"/usr/lib/pkgtool", // ctl's own files, for a product with no bundle.
}

// reader keeps opening the running version's files, as an interpreter that
// imports modules late would.
type reader struct {
	container *sandbox.Container
	paths     []string
	// oldProcesses need the files for as long as they live, and so does the job.
	oldProcesses []int

	cancel context.CancelFunc
	done   chan struct{}
	opens  Opens
}

func (r *rehearsal) startReader(ctx context.Context, change *transition) (*reader, error) {
	paths, err := r.runningFiles(ctx, change.from)
	if err != nil {
		return nil, err
	}
	reader := &reader{container: r.container, done: make(chan struct{})}
	for unit := range change.watches {
		reader.oldProcesses = append(reader.oldProcesses, change.before[unit].pid)
	}
	// A file that is absent from the start, such as one that dpkg filters out, proves nothing.
	reader.paths = slices.DeleteFunc(paths, reader.isGone)
	ctx, reader.cancel = context.WithCancel(ctx)
	go reader.loop(ctx)
	return reader, nil
}

// runningFiles gives the release's files at the paths that its programs use,
// which for a bundle are in the active clone.
func (r *rehearsal) runningFiles(ctx context.Context, running *release) ([]string, error) {
	var staged []string
	for _, bundle := range running.bundles {
		clone, err := r.container.Output(ctx, "readlink", "-f", bundle.Current())
		if err != nil {
			return nil, err
		}
		staged = append(staged, bundle.Dist()+"/", strings.TrimSpace(clone)+"/")
	}
	toClone := strings.NewReplacer(staged...)
	unreadDirs := slices.Clone(unreadAtRunTime)
	for _, p := range running.products {
		unreadDirs = append(unreadDirs, p.prefix+"/.packages")
	}
	var paths []string
	for _, pkg := range running.packages {
		for _, file := range pkg.Files.Sorted() {
			unread := slices.ContainsFunc(unreadDirs, func(dir string) bool { return artifact.Within(dir, file.Path) })
			if file.Kind == artifact.Regular && file.Role == artifact.Plain && !unread {
				paths = append(paths, toClone.Replace(file.Path))
			}
		}
	}
	return paths, nil
}

func (r *reader) loop(ctx context.Context) {
	defer close(r.done)
	for ctx.Err() == nil && r.stillNeeded() {
		for _, path := range r.paths {
			gone := r.isGone(path)
			if gone && !r.stillNeeded() {
				return
			}
			r.opens.Total++
			if gone {
				r.opens.Failed++
				r.opens.Example = path
			}
		}
		time.Sleep(time.Millisecond) // Leaves the processor to the upgrade.
	}
}

func (r *reader) isGone(path string) bool {
	file, err := r.container.Open(path)
	if err == nil {
		_ = file.Close()
	}
	return errors.Is(err, fs.ErrNotExist)
}

func (r *reader) stillNeeded() bool {
	alive := func(pid string) bool { return !r.isGone("/proc/" + pid + "/stat") }
	pids, _ := r.container.ReadFile(jobPIDs) // Absent until the job has begun.
	job, _, begun := strings.Cut(string(pids), " ")
	return !begun || alive(job) ||
		slices.ContainsFunc(r.oldProcesses, func(pid int) bool { return alive(strconv.Itoa(pid)) })
}

func (r *reader) stop() *Opens {
	r.cancel()
	<-r.done
	return &r.opens
}
