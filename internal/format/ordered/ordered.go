// Package ordered runs jobs on several cores and finishes them in the order
// that they were given.
package ordered

import "runtime"

// Cores is how many jobs can run at once, up to a ceiling that keeps memory flat.
func Cores(ceiling int) int {
	return min(runtime.GOMAXPROCS(0), ceiling)
}

// Queue holds a bounded number of running jobs. One goroutine drives it, and
// that goroutine also finishes the jobs.
type Queue[Job any] struct {
	limit   int
	work    func(*Job) error
	finish  func(*Job) error
	running []running[Job]
	idle    []*Job
	err     error
}

type running[Job any] struct {
	job  *Job
	done chan error
}

// New makes a queue that calls work concurrently, and then finish in order.
func New[Job any](limit int, work, finish func(*Job) error) *Queue[Job] {
	return &Queue[Job]{limit: limit, work: work, finish: finish}
}

// Idle returns a finished job, whose buffers can be used again, or a new one.
func (q *Queue[Job]) Idle() *Job {
	if len(q.idle) == 0 {
		return new(Job)
	}
	job := q.idle[len(q.idle)-1]
	q.idle = q.idle[:len(q.idle)-1]
	return job
}

// Start runs a job, and finishes the oldest if that fills the queue. It
// returns the first error of any job so far.
func (q *Queue[Job]) Start(job *Job) error {
	done := make(chan error, 1)
	go func() { done <- q.work(job) }()
	q.running = append(q.running, running[Job]{job, done})
	if len(q.running) > q.limit {
		q.finishOldest()
	}
	return q.err
}

// Wait finishes every job, and returns the first error. No job is finished
// after one has failed.
func (q *Queue[Job]) Wait() error {
	for len(q.running) > 0 {
		q.finishOldest()
	}
	return q.err
}

func (q *Queue[Job]) finishOldest() {
	oldest := q.running[0]
	q.running = q.running[1:]
	err := <-oldest.done
	if q.err == nil && err == nil {
		err = q.finish(oldest.job)
	}
	if q.err == nil {
		q.err = err
	}
	q.idle = append(q.idle, oldest.job)
}
