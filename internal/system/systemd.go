package system

// oldSystemd has the releases whose systemd refuses or ignores settings in common use. EL 8 has 239, but its
// updates let a oneshot restart.
var oldSystemd = map[string]int{
	"el-7": 219, "amazonlinux-2": 219, "sles-15": 234, "ubuntu-18.04": 237, "debian-10": 241,
}

// SystemdBefore reports whether the release is known to lack what a version of systemd brought.
func (r OSRelease) SystemdBefore(version int) bool {
	has, isOld := oldSystemd[r.Name]
	return isOld && has < version
}
