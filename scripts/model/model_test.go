package model_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/build"
	"github.com/pkgtool/pkgtool/internal/build/plan"
	"github.com/pkgtool/pkgtool/internal/cli/progress"
	"github.com/pkgtool/pkgtool/recipes"
	"github.com/pkgtool/pkgtool/scripts/model"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"github.com/pkgtool/pkgtool/scripts/model/linux"
)

// today has the packages that this tree builds.
var today = &linux.Builder{Build: func(dir, format string) error {
	document, err := recipes.Load(filepath.Join(dir, "pkgtool.yaml"), recipes.Options{
		Targets: []artifact.Target{{OS: artifact.Linux, Arch: artifact.Arch(runtime.GOARCH)}},
		Formats: []artifact.Format{artifact.Format(format)},
	})
	if err != nil {
		return err
	}
	planned, err := plan.Release(context.Background(), document, plan.Options{})
	if err != nil {
		return err
	}
	defer planned.Close()
	_, err = build.Build(context.Background(), planned.Artifacts, build.Options{
		OutputDir: filepath.Join(dir, "dist"), Progress: progress.New(io.Discard, false), SkipVerify: true,
	})
	return err
}}

func TestMain(m *testing.M) {
	// The heap is small and the garbage is not.
	debug.SetGCPercent(400)
	os.Exit(m.Run())
}

// trial is a sequence on a machine whose speed its seed decides.
type trial struct {
	builder *linux.Builder
	seed    uint64
	model.Sequence
}

func newTrial(builder *linux.Builder, seed uint64) trial {
	return trial{builder, seed, model.Generate(seed, linux.Formats...)}
}

// refusal stands for a rule when the scripts use what the fake machine lacks.
const refusal = "7 the scripts use what the fake machine does not know"

// play returns the first violation, if any. Log may be nil.
func (t trial) play(log io.Writer) (found *model.Violation) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case kernel.Unsupported:
			found = &model.Violation{Rule: refusal, Detail: string(cause)}
		default:
			panic(fmt.Sprintf("seed %d: %v", t.seed, cause))
		}
	}()
	machine := linux.Boot(t.builder, t.Setup, t.seed, log)
	defer machine.Close()
	machine.Verbose = log != nil && os.Getenv("PKGTOOL_MODEL_TRACE") == "all"
	return model.Play(t.Sequence, machine, cmp.Or(log, io.Discard))
}

// shrunk is the shortest trial found that breaks the same rule.
func (t trial) shrunk(rule string) trial {
	t.Sequence = model.Shrink(t.Sequence, func(s model.Sequence) bool {
		found := trial{t.builder, t.seed, s}.play(nil)
		return found != nil && found.Rule == rule
	})
	return t
}

func setting(t *testing.T, name, otherwise string) uint64 {
	t.Helper()
	return fixtures.Must(strconv.ParseUint(cmp.Or(os.Getenv(name), otherwise), 10, 64))(t)
}

// TestPromises plays PKGTOOL_MODEL_SEQUENCES sequences, from seed PKGTOOL_MODEL_SEED on.
// PKGTOOL_MODEL_TRACE=1 plays that seed alone, shrunk if it fails, and prints
// all that happens. With "all" it also prints each program that starts.
func TestPromises(t *testing.T) {
	usual := "300"
	if testing.Short() {
		usual = "10"
	}
	first, count := setting(t, "PKGTOOL_MODEL_SEED", "1"), setting(t, "PKGTOOL_MODEL_SEQUENCES", usual)
	if os.Getenv("PKGTOOL_MODEL_TRACE") != "" {
		one := newTrial(today, first)
		if found := one.play(nil); found != nil {
			one = one.shrunk(found.Rule)
		}
		if found := one.play(os.Stdout); found != nil {
			t.Errorf("%s\n%s", found, one.Sequence)
		}
		return
	}
	failures := playAll(today, first, count)
	for rule, seeds := range failures {
		small := newTrial(today, seeds[0]).shrunk(rule)
		if testing.Verbose() {
			small.play(t.Output())
		}
		t.Errorf("seed %d breaks promise %s\n%s\n"+
			"To see it: PKGTOOL_MODEL_TRACE=1 PKGTOOL_MODEL_SEED=%[1]d. In all %[4]d seeds do: %[5]v",
			seeds[0], small.play(nil), small.Sequence, len(seeds), seeds[:min(len(seeds), 20)])
	}
	t.Logf("played %d sequences", count)
}

func TestASeedAlwaysPlaysTheSame(t *testing.T) {
	for seed := range uint64(5) {
		var first, second strings.Builder
		newTrial(today, seed).play(&first)
		newTrial(today, seed).play(&second)
		if first.Len() == 0 || first.String() != second.String() {
			t.Errorf("seed %d played as\n%s\nand then as\n%s", seed, &first, &second)
		}
	}
}

// playAll returns the seeds that break each rule, in order.
func playAll(builder *linux.Builder, first, count uint64) map[string][]uint64 {
	var (
		workers sync.WaitGroup
		lock    sync.Mutex
		taken   atomic.Uint64
	)
	failures := map[string][]uint64{}
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := taken.Add(1); n <= count; n = taken.Add(1) {
				if found := newTrial(builder, first+n-1).play(nil); found != nil {
					lock.Lock()
					failures[found.Rule] = append(failures[found.Rule], first+n-1)
					slices.Sort(failures[found.Rule])
					lock.Unlock()
				}
			}
		})
	}
	workers.Wait()
	return failures
}
