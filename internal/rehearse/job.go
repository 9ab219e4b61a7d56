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

// jobHost gives the service that runs the job: the first that --service names, or else the first that is up.
func (r *rehearsal) jobHost(change *transition) (unitState, error) {
	if len(r.named) > 0 {
		if host := change.before[r.named[0]]; host.pid != 0 {
			return host, nil
		}
		return unitState{}, fmt.Errorf("--service %s is not running, so the job cannot run in it", r.options.Services[0])
	}
	for _, service := range change.sortedWatches() {
		if host := change.before[service.Unit]; host.pid != 0 {
			return host, nil
		}
	}
	return unitState{}, nil
}

// runJob runs the package manager from inside a service, or from a plain shell if none is up.
func (r *rehearsal) runJob(ctx context.Context, step *Step, change *transition, argv []string) error {
	host, err := r.jobHost(change)
	if err != nil {
		return err
	}
	job := &Job{Service: host.unit}
	argv = append([]string{"sh", "-c", superviseScript, "sh", jobScript, "job", host.cgroup}, argv...)
	result, err := r.container.Run(ctx, argv...)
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
