package verify

import (
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
)

// systemdBefore names the promised systems whose systemd is older than a version.
func (s *installed) systemdBefore(version int) (titles []string) {
	for _, release := range s.promised {
		if release.SystemdBefore(version) {
			titles = append(titles, release.Title)
		}
	}
	return titles
}

// checkUnderstood finds the settings that the systemd of a promised system does not know.
func (s *installed) checkUnderstood(d *daemon) {
	if len(d.Ignored) > 0 {
		s.flag(Finding{
			Severity: Warning, Paths: []string{d.shipped}, Evidence: d.Ignored,
			Message: fmt.Sprintf("systemd ignores a value that it does not know, and runs %s with the default.", d.Name),
			Fix:     "Use one of the listed values, in lower case and with no comment after it.",
		})
	}
	novelties := slices.Clip(d.Novelties)
	if d.WorkingDirMaker != "" && s.locate(d.WorkingDir) == absent &&
		slices.ContainsFunc(d.Needs, func(need unitfile.Need) bool { return need.Path == d.WorkingDir }) {
		novelties = append(novelties, unitfile.Novelty{
			Since: 235, Setting: d.WorkingDirMaker, Fix: "Ship the working directory, or make it in an install script.",
		})
	}
	for _, novelty := range novelties {
		if old := s.systemdBefore(novelty.Since); len(old) > 0 {
			s.flag(Finding{
				Severity: Error, Paths: []string{d.shipped}, Evidence: []string{novelty.Setting},
				Message: fmt.Sprintf("%s does not start on %s: it has a setting that needs systemd %d.",
					d.Name, listed(old), novelty.Since),
				Fix: novelty.Fix + " Or take those systems out of `supports`.",
			})
		}
	}
}
