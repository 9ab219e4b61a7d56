package format

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// gnupg is a home directory for gpg, which makes the keys and is the second opinion.
type gnupg struct {
	t    *testing.T
	home string
}

func newGnuPG(t *testing.T) gnupg {
	fixtures.Need(t, "gpg", "gpgconf")
	// The agent's socket needs a shorter path than t.TempDir gives.
	home, err := os.MkdirTemp("", "gpg") //nolint:usetesting
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = exec.Command("gpgconf", "--homedir", home, "--kill", "gpg-agent").Run()
		os.RemoveAll(home)
	})
	if err := os.WriteFile(home+"/gpg-agent.conf", []byte("s2k-count 65536\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return gnupg{t, home}
}

func (g gnupg) run(passphrase string, args ...string) string {
	g.t.Helper()
	return fixtures.Output(g.t, "gpg", append([]string{
		"--homedir", g.home, "--batch", "--quiet", "--pinentry-mode=loopback", "--passphrase=" + passphrase,
	}, args...)...)
}

// key makes a key. With more than one algorithm, the primary only certifies and the next signs.
func (g gnupg) key(name, passphrase string, algorithms ...string) (secret *artifact.OpenPGPKey, public []byte) {
	g.t.Helper()
	usage := map[int]string{1: "sign", 2: "cert"}[len(algorithms)]
	status := strings.Fields(g.run(passphrase, "--status-fd=1", "--quick-generate-key", name, algorithms[0],
		usage, "never"))
	fingerprint := status[len(status)-1]
	if len(algorithms) > 1 {
		g.run(passphrase, "--quick-add-key", fingerprint, algorithms[1], "sign", "never")
	}
	return &artifact.OpenPGPKey{
			Key:        []byte(g.run(passphrase, "--armor", "--export-secret-keys", fingerprint)),
			Passphrase: []byte(passphrase), KeyID: fingerprint[24:],
		},
		[]byte(g.run("", "--armor", "--export", fingerprint))
}

func signed(t *testing.T, format artifact.Format, key *artifact.OpenPGPKey) *artifact.Artifact {
	plan := planned(format, packageOf(t, file("/opt/a", "content")))
	plan.Packages[0].Compression.Codec, plan.Keys.OpenPGP = artifact.Uncompressed, key
	return plan
}

func wantSignature(t *testing.T, path string, keyring []byte, want artifact.SignatureStatus) {
	t.Helper()
	read, err := Read(t.Context(), path, artifact.ReadOptions{Keyring: keyring})
	if err != nil {
		t.Fatal(err)
	}
	if got := read.Signature; got.Status != want || (got.Signer == "") != (want == artifact.Unsigned) {
		t.Errorf("%s: got %+v, want status %d", path, got, want)
	}
}

func TestSignaturesPassRPMAndGPG(t *testing.T) {
	gpg := newGnuPG(t)
	_, stranger := gpg.key("stranger", "", "ed25519")
	for _, algorithms := range [][]string{{"rsa2048"}, {"ed25519"}, {"rsa2048", "rsa2048"}} {
		key, public := gpg.key(strings.Join(algorithms, "+"), "open sesame", algorithms...)
		rpm, deb := write(t, signed(t, artifact.RPM, key)), write(t, signed(t, artifact.Deb, key))
		key.DebMethod = "dpkg-sig"
		listed := write(t, signed(t, artifact.Deb, key))

		db := t.TempDir()
		fixtures.Output(t, "rpm", "--dbpath", db, "--import", save(t, "key", public))
		if got := fixtures.Output(t, "rpm", "--dbpath", db, "-Kv", rpm); strings.Count(got,
			"Signature, key ID") != 2 || strings.Count(got, ": OK") != 6 {
			t.Errorf("%v: rpm says %s", algorithms, got)
		}
		if read, _ := readSound(t, rpm); read.Packages[0].RPM.SignedWithEdDSA != (algorithms[0] == "ed25519") {
			t.Errorf("%v: got %+v", algorithms, read.Packages[0].RPM)
		}
		shell(t, db, `ar x "$1"; ar x "$2" _gpgbuilder; cat debian-binary control.tar.gz data.tar >signed`, deb, listed)
		gpg.run("", "--verify", db+"/_gpgorigin", db+"/signed")
		gpg.run("", "--verify", db+"/_gpgbuilder")

		for _, path := range []string{rpm, deb, listed} {
			wantSignature(t, path, public, artifact.Trusted)
			wantSignature(t, path, append(bytes.Clone(stranger), public...), artifact.Trusted)
			wantSignature(t, path, stranger, artifact.Untrusted)
			wantSignature(t, path, nil, artifact.Untrusted)
			wantSignature(t, save(t, "changed", bytes.Replace(load(t, path), []byte("content"), []byte("CONTENT"), 1)),
				public, artifact.Broken)
		}
	}
	for _, format := range linuxFormats {
		wantSignature(t, write(t, signed(t, format, nil)), stranger, artifact.Unsigned)
	}
}

func TestChecksSignaturesFromRpmsign(t *testing.T) {
	gpg := newGnuPG(t)
	key, _ := gpg.key("signer", "", "rsa2048")
	path := write(t, signed(t, artifact.RPM, nil))
	fixtures.Output(t, "sh", "-c",
		`rpmsign -D "__gpg $(command -v gpg)" -D "_gpg_path $0" -D "_gpg_name $1" --addsign "$2"`, gpg.home, key.KeyID, path)
	wantSignature(t, path, []byte(gpg.run("", "--export")), artifact.Trusted)
	_, err := Read(t.Context(), path, artifact.ReadOptions{Keyring: []byte("not a key")})
	wantError(t, err, "the keyring does not hold OpenPGP keys")
}

func TestUnusableKeysAreRefused(t *testing.T) {
	gpg := newGnuPG(t)
	good, public := gpg.key("good", "open sesame", "ed25519")
	ecdsa, _ := gpg.key("ecdsa", "", "nistp256/ecdsa")
	short, _ := gpg.key("short", "", "rsa1024")
	for want, key := range map[string]*artifact.OpenPGPKey{
		"is ECDSA, which rpm rejects": ecdsa,
		"RSA of only 1024 bits":       short,
		"no passphrase was given":     {Key: good.Key},
		"does not unlock":             {Key: good.Key, Passphrase: []byte("wrong")},
		"only public":                 {Key: public},
		"no secret key 0123456789ab":  {Key: good.Key, KeyID: "0x0123456789ABCDEF"},
		"several signing keys":        {Key: append(bytes.Clone(good.Key), short.Key...)},
		"not an OpenPGP key":          {Key: []byte("hunter2")},
	} {
		_, err := tryWrite(t, signed(t, artifact.RPM, key))
		wantError(t, err, want)
	}
	write(t, signed(t, artifact.Deb, ecdsa))
	ecdsa.DebType = "boss"
	_, err := tryWrite(t, signed(t, artifact.Deb, ecdsa))
	wantError(t, err, "not origin, maint or archive")
}
