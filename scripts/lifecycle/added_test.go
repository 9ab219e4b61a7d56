package lifecycle

// Nothing that we did not ship is lost.

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

const (
	// addFiles puts one of each kind into a shipped directory, and into new ones.
	addFiles = `cd /opt/acme/current
		echo plugin >plugins/mine.so; echo hidden >.hidden; echo odd >'plugins/-a b*'
		mkdir -p extras/site-packages/pip empty; echo module >extras/site-packages/pip/main.py
		ln -s ../lib/version plugins/link; ln -s /nowhere plugins/dangling
		chown -R nobody extras; chmod 600 plugins/mine.so; chmod 750 extras`
	// showAdded follows links, as a program does.
	showAdded = `cd /opt/acme/current
		cat plugins/mine.so .hidden 'plugins/-a b*' extras/site-packages/pip/main.py
		stat -L -c '%n %U %a' plugins/mine.so extras extras/site-packages/pip/main.py empty; ls plugins`
	addedLinks = "cd /opt/acme/current; find . -type l -printf '%p %l\\n' | sort"
)

func withPlugins(p product) product {
	p.bundle = "keep: 1"
	if p.files == nil {
		p.files = map[string]string{}
	}
	p.files["tree/plugins/shipped.so"] = p.version + "\n"
	return p
}

func TestAddedFilesFollowTheActiveVersion(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(withPlugins(product{version: "1.0.0"}))
		m.run(addFiles)
		added, links := m.run(showAdded), m.run(addedLinks)

		// The version that they were added to is deleted.
		for _, version := range []string{"2.0.0", "3.0.0"} {
			m.install(withPlugins(product{version: version}))
			m.want(showAdded, added)
			m.settled(version)
			m.keeps(version)
			m.want(showAdded, added)
			m.want(addedLinks+"; cat plugins/link", links, version)
		}

		// What changes on trial goes back too.
		m.install(withPlugins(product{version: "4.0.0", service: longTrial}))
		m.run(`cd /opt/acme/current; echo more >>plugins/mine.so; echo later >plugins/later.so; rm plugins/dangling
			echo replaced >new; mv new .hidden`)
		added = m.run(showAdded)
		m.crash("acme")
		m.rolledBack("4.0.0", "acme crashed", "3.0.0")
		m.want(showAdded, added)
		m.idle()

		m.quietly(m.removing("acme"))
		m.establish(withPlugins(product{version: "5.0.0"}))
		m.want(showAdded, added)

		const kept = "/opt/acme/versions/added"
		m.says(m.quietly(m.purging("acme")), kept)
		m.idle()
		m.want("cat $(find "+kept+" -name main.py); find /opt/acme -name shipped.so -o -name agent", "module")
	})
}

func TestWhatTheOldProcessAddsUntilItStopsIsCarried(t *testing.T) {
	withEach(t, func(m *machine) {
		release := func(version string) product {
			return product{version: version, bundle: "keep: 1", service: probe + busyFile + "\nworking_dir: ${BUNDLE}",
				daemon: `cat while-pending at-exit >/tmp/found 2>&1
					trap 'trap "" TERM; echo saved by ` + version + ` >new; mv new at-exit; exit 0' TERM
					"$agent" serve & wait`}
		}
		m.establish(release("1.0.0"))
		m.run("touch /var/busy")
		m.install(release("2.0.0"))
		m.pending("busy")
		m.run("acme run sh -c 'echo late >while-pending'; rm /var/busy")
		m.settled("2.0.0")
		m.want("cat /tmp/found", "late", "saved by 1.0.0")

		// The same holds when the restart is not ours.
		never := release("3.0.0")
		never.service += "\nrestart: never"
		m.install(never)
		m.run("acme run sh -c 'echo later >new; mv new while-pending'; systemctl restart acme")
		m.settled("3.0.0")
		m.want("cat /tmp/found", "later", "saved by 2.0.0")
		m.keeps("3.0.0")
	})
}

func TestALiveSQLiteDatabaseLosesNoRow(t *testing.T) {
	fixtures.Need(t, "/usr/bin/python3")
	withEach(t, func(m *machine) {
		release := func(version, health string) product {
			return product{version: version, bundle: "keep: 1", service: health + busyFile + "\nworking_dir: ${BUNDLE}",
				daemon: `mkdir -p /var/lib/acme; "$bundle/bin/ledger" & ` + serve,
				files:  map[string]string{"tree/bin/ledger": testdata(m, "ledger.py")}, unverified: true}
		}
		writes := func() {
			m.Helper()
			m.await("[ -s /var/lib/acme/committed ]")
			m.await("[ $(wc -l </var/lib/acme/committed) -gt " + m.run("wc -l </var/lib/acme/committed") + " ]")
		}
		m.establish(release("1.0.0", probe))
		writes()

		// The old service and a new command write at once, each by its own version's path.
		m.run("touch /var/busy")
		m.install(release("2.0.0", probe))
		m.want("cd /opt/acme/current; bin/ledger 20; stat -L -c %h ledger.db; rm /var/busy", "1")
		m.settled("2.0.0")
		writes()

		m.install(release("3.0.0", longTrial))
		writes()
		m.crash("acme")
		m.rolledBack("3.0.0", "acme crashed", "2.0.0")
		writes()

		m.idle()
		m.quietly(m.removing("acme"))
		m.establish(release("4.0.0", probe))
		writes()
		m.want(`systemctl stop acme; cd /opt/acme/current; /usr/bin/python3 -c "
import sqlite3
database = sqlite3.connect('ledger.db')
committed = [int(line) for line in open('/var/lib/acme/committed')]
stored = {row for row, in database.execute('select id from entries')}
print(*database.execute('pragma integrity_check').fetchone())
print('lost', len(set(committed) - stored), 'numbered twice', len(committed) - len(set(committed)))"`,
			"ok", "lost 0 numbered twice 0")
	})
}

func TestBytecodeAndWhatHooksMadeBelongToTheirVersion(t *testing.T) {
	withEach(t, func(m *machine) {
		hooked := func(version string) product {
			const hook = `cd "$BUNDLE"; mkdir cache; echo "$NEW_VERSION" >cache/index; touch "lib/made-$NEW_VERSION"`
			return product{version: version, more: "hooks: {after_install: hook, after_upgrade: hook}",
				files: map[string]string{"hook": hook}}
		}
		const listing = "cd /opt/acme/current; cat cache/index; ls lib | xargs"
		m.establish(hooked("1.0.0"))
		m.run("cd /opt/acme/current/lib; mkdir __pycache__; touch __pycache__/module.cpython-311.pyc mine")
		m.establish(hooked("2.0.0"))
		m.want(listing, "2.0.0-1", "2.0.0 made-2.0.0-1 mine version")
		m.run("/opt/acme/ctl rollback")
		m.want(listing, "1.0.0-1", "1.0.0 __pycache__ made-1.0.0-1 mine version")

		m.run("rm /opt/acme/current/lib/mine")
		m.idle()
		m.quietly(m.purging("acme"))
		m.await("[ ! -e /opt/acme ]")
	})
}

func TestAnAddedFileThatTheNewVersionShipsIsSetAside(t *testing.T) {
	withEach(t, func(m *machine) {
		shipping := func(version, health string) product {
			return withPlugins(product{version: version, service: health, files: map[string]string{
				"tree/plugins/mine.so": "theirs\n", "tree/extras/theirs.py": "theirs\n",
			}})
		}
		const contents = "cd /opt/acme/current; cat plugins/mine.so extras/site-packages/pip/main.py"
		m.establish(withPlugins(product{version: "1.0.0"}))
		m.run(addFiles)
		added := m.run(showAdded)

		m.install(shipping("2.0.0", longTrial))
		m.await("grep 'plugins/mine.so.* set aside' /opt/acme/.state/log")
		m.want(contents, "theirs", "module")
		m.crash("acme")
		m.rolledBack("2.0.0", "acme crashed", "1.0.0")
		m.want(contents+"; ls extras", "plugin", "module", "site-packages")
		m.want(showAdded, added)

		// It outlives the version that it was added to.
		m.establish(shipping("3.0.0", probe))
		m.keeps("3.0.0")
		m.want(contents, "theirs", "module")
		m.sound("3.0.0")
		m.reports("where it is", func(r report) bool { return r.SetAside == "/opt/acme/versions/added" })
		m.want("cat $(find /opt/acme/versions/added -name mine.so)", "plugin")
	})
}

// unflushed reads strace's lines, and returns what was renamed into the prefix, and which of that a power cut
// could lose: it was not flushed first, or its directory was not flushed afterwards.
func unflushed(calls []string) (renamed, atRisk []string) {
	flushes := func(calls []string, name string) bool {
		flush := regexp.MustCompile(` (sync\(\)|syncfs\(\d+</opt|f(data)?sync\(\d+<` + regexp.QuoteMeta(name) + `>)`)
		return slices.ContainsFunc(calls, flush.MatchString)
	}
	rename := regexp.MustCompile(`rename.*"(/opt/acme/[^"]+)", .*"(/opt/acme/(current|\.state/[^"]+|versions/[^."][^"]*))"`)
	lastUse := map[string]int{}
	for i, call := range calls {
		names := rename.FindStringSubmatch(call)
		if names == nil {
			continue
		}
		from, to := names[1], names[2]
		isLink := to == "/opt/acme/current"
		if !isLink && !flushes(calls[lastUse[from]:i], from) || !flushes(calls[i:], path.Dir(to)) {
			atRisk = append(atRisk, to)
		}
		renamed, lastUse[from] = append(renamed, to), i
	}
	return renamed, atRisk
}

// A container's files lose nothing when its power is cut, so this empties what the system calls show to be at risk.
// Only a flush under /opt counts, as when that is a file system of its own.
func TestAPowerCutAsThePackageManagerReturnsLosesNothing(t *testing.T) {
	fixtures.Need(t, "strace")
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		m.quietly("strace -f -qq -y -z -o /tmp/calls -e signal=none -e trace=fsync,fdatasync,syncfs,sync,/^rename " +
			m.bare(m.offer(product{version: "2.0.0", service: longTrial})))
		renamed, atRisk := unflushed(strings.Split(m.run("cat /tmp/calls"), "\n"))
		m.says(strings.Join(renamed, "\n"), "/opt/acme/current", "/opt/acme/.state/staged", "/opt/acme/versions/2.0.0-1")
		m.omits(strings.Join(atRisk, "\n"), "/opt/acme/current", "/opt/acme/.state/staged", "/opt/acme/versions/")

		m.run("systemctl stop 'acme-ctl*'; for file in " + words(atRisk) + `; do truncate -c -s 0 "$file"; done`)
		m.reboot()
		m.serves("2.0.0")
		m.onTrial("2.0.0")
		m.crash("acme")
		m.rolledBack("2.0.0", "acme crashed", "1.0.0")
	})
}

func TestADirectoryThatWasGivenToAServiceStaysItsOwn(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(withPlugins(product{version: "1.0.0"}))
		// A name with a newline must not pass for two.
		m.run(`cd /opt/acme/current; chown nobody . plugins; chmod 750 plugins; chgrp nogroup lib; chmod 2775 lib
			mkdir -p "plugins/x
./bin"; chown -R nobody plugins/x*`)
		for _, version := range []string{"2.0.0", "3.0.0"} {
			m.establish(withPlugins(product{version: version}))
			m.want("cd /opt/acme/current; stat -c '%n %a %U %G' . plugins lib bin .pkgtool ../../dist/*/plugins",
				". 755 nobody root", "plugins 750 nobody root", "lib 2775 root nogroup", "bin 755 root root",
				".pkgtool 755 root root", "../../dist/"+id(version)+"/plugins 755 root root")
		}
	})
}
