package lifecycle

import (
	"encoding/json"
	"slices"
	"strings"
)

// report is what "ctl status --json" prints. A null leaves the zero value.
type report struct {
	OK                       bool
	Installed, Active, State string
	SecondsLeft              int    `json:"trial_seconds_left"`
	RollbackTarget           string `json:"rollback_target"`
	Pending                  []string
	Failure                  string
	SetAside                 string `json:"set_aside"`
	Services                 []serviceReport
}

type serviceReport struct {
	Name, Unit, State, Version, Trial string
}

func (r report) service(name string) serviceReport {
	for _, service := range r.Services {
		if service.Name == name {
			return service
		}
	}
	return serviceReport{}
}

func (r report) waitsFor(reason string) bool {
	return slices.ContainsFunc(r.Pending, func(line string) bool { return strings.Contains(line, reason) })
}

// id spells a version as ctl does.
func id(version string) string { return version + "-1" }

func (m *machine) status() report {
	m.Helper()
	result := m.try(m.ctl + " status --json")
	var r report
	if err := json.Unmarshal([]byte(result.Output), &r); err != nil {
		m.Fatalf("ctl status --json: %v\n%s", err, result.Output)
	}
	if r.OK != (result.Status == 0) {
		m.Fatalf("ctl status --json exited %d:\n%s", result.Status, result.Output)
	}
	return r
}

// reports checks the status now.
func (m *machine) reports(what string, holds func(report) bool) {
	m.Helper()
	if r := m.status(); !holds(r) {
		m.Fatalf("want %s, but the status is %+v", what, r)
	}
}

func (m *machine) awaitStatus(what string, holds func(report) bool) report {
	m.Helper()
	var r report
	if !eventually(func() bool { r = m.status(); return holds(r) }) {
		m.Fatalf("gave up on %s; the status is %+v", what, r)
	}
	return r
}

// passed waits until a version is active and good, and all is well.
func (m *machine) passed(version string) {
	m.Helper()
	m.awaitStatus(version+" passing its trial", func(r report) bool {
		return r.OK && r.Active == id(version) && r.State == "good"
	})
}

// onTrial waits until a version's trial is being timed, and all is well.
func (m *machine) onTrial(version string) {
	m.Helper()
	m.awaitStatus(version+" being on trial", func(r report) bool {
		return r.OK && r.Active == id(version) && r.State == "trial" && r.SecondsLeft > 0
	})
}

// pending waits until a restart is held up for a reason.
func (m *machine) pending(reason string) {
	m.Helper()
	m.awaitStatus("a restart waiting for "+reason, func(r report) bool { return !r.OK && r.waitsFor(reason) })
}

// rejected waits until a version has failed for a cause, and an earlier one is active.
func (m *machine) rejected(version, cause, restored string) {
	m.Helper()
	r := m.awaitStatus(version+" being rolled back", func(r report) bool {
		return !r.OK && r.Active == id(restored) && strings.Contains(r.Failure, id(version)+" failed")
	})
	m.says(r.Failure, cause, "rolled back to "+id(restored))
}

// rolledBack is rejected, and then waits until the service runs the earlier version.
func (m *machine) rolledBack(version, cause, restored string) {
	m.Helper()
	m.rejected(version, cause, restored)
	m.serves(restored)
}
