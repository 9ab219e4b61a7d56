package rehearse

import (
	"context"
	"fmt"
	"strings"
)

const (
	jobJoined = "pkgtool-job-joined\n"
	jobResult = "pkgtool-job-result "
	// jobPIDs holds the process IDs of the job and of its package manager.
	jobPIDs = "/run/pkgtool-job"
)

// jobScript is an agent's job: it joins the cgroup in $1, runs the package
// manager, and takes a moment to report back.
const jobScript = `
for hierarchy in /sys/fs/cgroup /sys/fs/cgroup/unified /sys/fs/cgroup/systemd; do
	if [ -n "$1" ] && [ -f "$hierarchy$1/cgroup.procs" ]; then
		echo $$ >"$hierarchy$1/cgroup.procs" || exit
	fi
done
shift
printf '` + jobJoined + `'
"$@" &
echo $$ $! >` + jobPIDs + `
wait $!
status=$?
sleep 0.3
echo "` + jobResult + `$status"`

// superviseScript stays in a unit of its own, and so outlives a job that is killed.
// So may the package manager: rpm holds off signals until its transaction ends.
const superviseScript = `
sh -c "$@"
read -r _ manager <` + jobPIDs + ` || exit
while [ -e "/proc/$manager/exe" ]; do sleep 0.1; done`

// runJob runs the package manager from inside the first service that is up, or
// from a plain shell if there is none.
func (r *rehearsal) runJob(ctx context.Context, step *Step, change *transition, argv []string) error {
	job := &Job{}
	var cgroup string
	for _, state := range change.before {
		if state.pid != 0 {
			job.Service, cgroup = state.unit, state.cgroup
			break
		}
	}
	result, err := r.container.Run(ctx, append([]string{"sh", "-c", superviseScript, "sh", jobScript, "job", cgroup}, argv...)...)
	if err != nil {
		return err
	}
	_, output, joined := strings.Cut(result.Output, jobJoined)
	if !joined {
		return fmt.Errorf("could not start a job inside %s: %s", job.Service, result.Output)
	}
	output, status, returned := strings.Cut(output, jobResult)
	step.Job, step.Log, job.Returned = job, strings.TrimSpace(output), returned
	switch status, _, _ = strings.Cut(status, "\n"); {
	case !returned:
		step.fail(JobKilled, "the job that ran %s was killed before it could return its result", r.manager.Name)
	case status != "0":
		step.fail(ManagerFailed, "%s exited %s", r.manager.Name, status)
	}
	return nil
}
