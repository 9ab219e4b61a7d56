package recipes

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
)

var (
	keyID      = regexp.MustCompile(`^[0-9A-Fa-f]{8,}$`)
	signerRole = regexp.MustCompile(`^[a-z0-9]{1,11}$`)
)

// load reads the key and its password. No message quotes a value, which might
// be a secret that was put where its variable's name belongs.
func (k *Key) load(d *decoder, usualPasswords ...string) {
	for _, name := range []*string{&k.KeyEnv, &k.PasswordEnv} {
		if n := d.nodes[name]; *name != "" && (!variableName.MatchString(*name) || strings.HasPrefix(n.text, "$")) {
			d.fail(n, "write the name alone, with no $", "this key takes the name of a variable, not its value")
			return
		}
	}
	switch {
	case k.KeyFile != "" && k.KeyEnv != "":
		d.reject(&k.KeyEnv, "keep one of them", "key_file and key_env are both given")
	case k.KeyFile != "" && d.nodes[&k.KeyFile].text != k.KeyFile && len(k.KeyFile) > maxKeyPath:
		d.reject(&k.KeyFile, "name the variable in key_env instead", "key_file seems to hold a key rather than a path")
	case k.KeyFile != "":
		k.Secret, _ = d.readFile(d.nodes[&k.KeyFile], k.KeyFile)
		if len(k.Secret) == 0 {
			d.reject(&k.KeyFile, "export the key into it", "the key file %q is empty", k.KeyFile)
		}
	case k.KeyEnv != "":
		k.Secret = d.keyFromEnv(&k.KeyEnv)
	case d.usable(&k.KeyFile):
		d.noteAt(&k.KeyFile, "key_file is empty, so it signs nothing")
		return
	case !d.given(&k.KeyFile) && !d.given(&k.KeyEnv):
		d.mistakes = append(d.mistakes, Mistake{k.Position, "no signing key is named", "add key_file or key_env"})
	}
	if k.PasswordEnv != "" {
		usualPasswords = []string{k.PasswordEnv}
		if _, set := d.lookupEnv(k.PasswordEnv); !set {
			d.reject(&k.PasswordEnv, "export it", "the variable that password_env names is not set")
		}
	}
	for _, name := range usualPasswords {
		if password, _ := d.lookupEnv(name); password != "" {
			k.Password = artifact.Secret(password)
			return
		}
	}
}

// maxKeyPath is longer than any likely path, and shorter than any key in base64.
const maxKeyPath = 255

func (d *decoder) keyFromEnv(name *string) artifact.Secret {
	text, _ := d.lookupEnv(*name)
	if strings.Contains(text, "-----BEGIN ") {
		return artifact.Secret(text)
	}
	secret, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
	if err != nil {
		d.reject(name, "fill it with the output of: base64 KEYFILE", "the variable %s is neither armoured nor base64", *name)
	} else if len(secret) == 0 {
		d.reject(name, "export it, holding the key in base64", "the variable %s is not set, or is empty", *name)
	}
	return secret
}

func (s *Signature) check(d *decoder) {
	s.load(d, "NFPM_"+strings.ToUpper(string(d.format))+"_PASSPHRASE", "NFPM_PASSPHRASE")
	s.KeyID = strings.TrimPrefix(s.KeyID, "0x")
	if s.KeyID != "" && !keyID.MatchString(s.KeyID) {
		d.reject(&s.KeyID, "write it in hexadecimal, as gpg --keyid-format long shows it", "key_id cannot be %q", s.KeyID)
	}
}

func (s *DebSignature) check(d *decoder) {
	s.Signature.check(d)
	if s.Method == "dpkg-sig" {
		if s.Type != "" && !signerRole.MatchString(s.Type) {
			d.reject(&s.Type, "write a short word, such as builder", "type cannot be %q", s.Type)
		}
		return
	}
	if roles := []string{"origin", "maint", "archive"}; s.Type != "" && !slices.Contains(roles, s.Type) {
		d.reject(&s.Type, suggest.Choice(s.Type, roles), "type cannot be %q", s.Type)
	}
	d.noteAt(&s.Signer, "only a dpkg-sig signature records the signer")
}

func (s *MacSign) check(d *decoder) {
	if d.given(&s.Application) {
		s.Application.load(d, "PKGTOOL_APPLICATION_PASSWORD")
	}
	if d.given(&s.Installer) {
		s.Installer.load(d, "PKGTOOL_INSTALLER_PASSWORD")
	}
	if !d.given(&s.Application) && !d.given(&s.Installer) {
		d.reject(s, "add application, installer or both", "sign names no identity")
	}
	if server, err := url.Parse(s.TimestampURL); s.TimestampURL != "" &&
		(err != nil || server.Host == "" || server.Scheme != "http" && server.Scheme != "https") {
		d.reject(&s.TimestampURL, "start it with http:// or https://", "timestamp_url is not a URL")
	}
}

// keyFiles lists the files that hold a recipe's keys.
func (l *loader) keyFiles(r *Recipe) []string {
	written := []string{r.MacOS.Sign.Application.KeyFile, r.MacOS.Sign.Installer.KeyFile}
	for _, p := range r.All() {
		written = append(written, p.Deb.Signature.KeyFile, p.RPM.Signature.KeyFile)
	}
	var files []string
	for _, name := range written {
		if name != "" {
			files = append(files, l.resolve(name))
		}
	}
	return files
}
