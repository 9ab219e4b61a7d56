package lifecycle

import "testing"

// migrating has hooks that log each change of the data's version. Its probe fails in an outage.
func migrating(version string) product {
	return product{version: version,
		service: "health: {command: [/usr/bin/test, '!', -e, /var/outage], timeout: 2s, stable_for: 1s}",
		more:    "hooks: {after_upgrade: hook, after_rollback: hook}",
		files: map[string]string{"hook": `echo "${OLD_VERSION%%.*}>${NEW_VERSION%%.*}" >>/var/log/schema
[ ! -e /var/outage-ahead ] || mv /var/outage-ahead /var/outage
`}}
}

func TestAMigrationThatARollbackUndidIsRunAgain(t *testing.T) {
	withEach(t, func(m *machine) {
		const schema = "paste -sd ' ' /var/log/schema; rm /var/log/schema"
		m.establish(migrating("1.0.0"))
		m.establish(migrating("2.0.0"))
		m.run("/opt/acme/ctl rollback && /opt/acme/ctl activate")
		m.settled("2.0.0")
		m.want(schema, "1>2 2>1 1>2")

		m.run("/opt/acme/ctl rollback")
		m.establish(migrating("3.0.0"))
		m.want(schema, "2>1 1>3")

		// The return after an outage is nobody's command.
		m.run("touch /var/outage-ahead")
		m.try(m.installing(migrating("4.0.0")))
		m.await("[ $(wc -l </var/log/schema) = 3 ]")
		m.run("rm /var/outage")
		m.settled("4.0.0")
		m.want(schema, "3>4 4>3 3>4")
	})
}
