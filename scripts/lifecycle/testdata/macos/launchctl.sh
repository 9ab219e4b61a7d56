#!/bin/bash
# Stands in for launchctl, with a systemd unit for each job. As on a Mac, bootout
# returns before the job is gone, bootstrap fails until it is, and a disabled
# label cannot be loaded. A loaded job's file has a line for each start and exit.
PATH=/usr/bin
label=${*: -1}
label=${label#system/}
jobs=/run/launchd overrides=/var/db/launchd
mkdir -p $jobs $overrides

fail() {
	echo "$2" >&2
	exit "$1"
}

# Prints systemd-run's arguments for the plist, each ended by a NUL.
translate() {
	python3 -IS - "$1" <<'END'
import plistlib, sys
job = plistlib.load(open(sys.argv[1], "rb"))
words = [job["Label"], str(job.get("Disabled", False)), "-p", "TimeoutStopSec=%d" % job.get("ExitTimeOut", 20)]
for setting, event in ("ExecStartPre", "started"), ("ExecStopPost", "exited"):
    words += ["-p", "%s=+/mac/bin/launchctl %s %s" % (setting, event, job["Label"])]
if "KeepAlive" in job:
    words += ["-p", "Restart=on-failure", "-p", "RestartSec=2", "-p", "StartLimitIntervalSec=0"]
else:
    words += ["--remain-after-exit"]
for key, setting in ("UserName", "User="), ("WorkingDirectory", "WorkingDirectory="), ("StandardErrorPath", "StandardError=append:"):
    if key in job:
        words += ["-p", setting + job[key]]
for name, value in {"PATH": "/mac/bin:/usr/bin", **job.get("EnvironmentVariables", {})}.items():
    words += ["--setenv", name + "=" + value]
print(*words, "--", "env", *(word.replace("$", "$$") for word in job["ProgramArguments"]), sep="\0", end="\0")
END
}

case $1 in
bootstrap)
	[ -n "$(find "$3" -user root ! -perm /022)" ] || fail 122 "Bootstrap failed: 122: Path had bad ownership/permissions"
	mapfile -d '' words < <(translate "$3")
	label=${words[0]} disabled=${words[1]}
	[ ! -f "$overrides/$label" ] || disabled=$(<"$overrides/$label")
	[[ ! -e $jobs/$label && $disabled = False ]] || fail 5 "Bootstrap failed: 5: Input/output error"
	touch "$jobs/$label"
	systemd-run --quiet --collect --unit "$label.service" "${words[@]:2}"
	;;
bootout)
	[ -e "$jobs/$label" ] || fail 3 "Boot-out failed: 3: No such process"
	systemd-run --quiet --collect sh -c "systemctl stop $label.service; sleep 0.5; [ -e /tmp/never-unloads ] || rm -f $jobs/$label"
	;;
print)
	[ -e "$jobs/$label" ] || fail 113 "Could not find service \"$label\" in domain for system"
	pid=$(systemctl show --value -p MainPID "$label.service")
	last=$(grep ^last "$jobs/$label" | tail -n 1)
	echo "system/$label = {"
	if [ "$pid" != 0 ]; then
		printf '\tstate = running\n\tpid = %s\n' "$pid"
	else
		printf '\tstate = not running\n'
	fi
	printf '\truns = %s\n\t%s\n}\n' "$(grep -c ^started "$jobs/$label")" "${last:-last exit code = (never exited)}"
	;;
started) echo started >>"$jobs/$label" ;;
exited)
	case ${EXIT_CODE:-}/${EXIT_STATUS:-} in
	exited/*) echo "last exit code = $EXIT_STATUS" ;;
	killed/TERM) echo "last terminating signal = Terminated: 15" ;;
	killed/KILL) echo "last terminating signal = Killed: 9" ;;
	esac >>"$jobs/$label"
	;;
kickstart) [ "$2" = -k ] && [ -e "$jobs/$label" ] && systemctl restart "$label.service" ;;
enable) echo False >"$overrides/$label" ;;
disable) echo True >"$overrides/$label" ;;
print-disabled) cd $overrides && grep -rH . | sed -E 's/(.*):True/\t"\1" => disabled/; s/(.*):False/\t"\1" => enabled/' ;;
*) fail 64 "Unrecognized subcommand: $1" ;;
esac
