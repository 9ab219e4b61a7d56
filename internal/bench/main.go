// Command bench runs pkgtool and its peers side by side, and prints the tables
// of docs/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type settings struct {
	pkgtool, nfpm, python, dir string
	workloads                  []string
	runs                       int
}

func main() {
	var s settings
	flag.StringVar(&s.pkgtool, "pkgtool", "pkgtool", "the pkgtool `program`")
	flag.StringVar(&s.nfpm, "nfpm", "nfpm", "the nfpm `program`")
	flag.StringVar(&s.python, "python", "", "a CPython `tree` for linux/amd64, which the python workload needs")
	flag.StringVar(&s.dir, "dir", "", "an empty `directory` to work in and leave as it is (default: a temporary one)")
	flag.IntVar(&s.runs, "runs", 5, "how many times to run each command")
	names := flag.String("workloads", "tiny,python,many,huge", "the workloads to run")
	flag.Parse()
	s.workloads = strings.Split(*names, ",")

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, s)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings) (err error) {
	chosen, err := chooseWorkloads(s)
	if err != nil {
		return err
	}
	for _, program := range []*string{&s.pkgtool, &s.nfpm} {
		if *program, err = locate(*program); err != nil {
			return err
		}
	}
	if s.dir == "" {
		if s.dir, err = os.MkdirTemp("", "pkgtool-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(s.dir)
	}

	all := results{}
	for _, w := range chosen {
		fmt.Fprintf(os.Stderr, "%s: preparing\n", w.name)
		dir := filepath.Join(s.dir, w.name)
		if w.description, err = w.prepare(dir, s); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		jobs := slices.DeleteFunc(jobsFor(s), func(j job) bool { return !w.wants(j) })
		if all[w.name], err = measure(ctx, dir, jobs, s.runs*w.repeat); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		printMeasurements(os.Stdout, w.description, jobs, all[w.name])
	}
	printTargets(os.Stdout, all)
	fmt.Printf("\nMedians on %d cores, %s/%s.\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH)
	return nil
}

// locate makes a program's path absolute, since the commands run in other directories.
func locate(program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}
