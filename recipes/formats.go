package recipes

import "github.com/pkgtool/pkgtool/internal/artifact"

// Deb holds what only a deb has.
type Deb struct {
	Arch        string       `key:"arch" doc:"Written in place of dpkg's name for the target's architecture."`
	ArchVariant string       `key:"arch_variant" doc:"The Architecture-Variant field, such as amd64v3."`
	Compression Compression  `key:"compression" doc:"gzip (the default), zstd, xz or none, with an optional :level."`
	Fields      []Field      `key:"fields,named" doc:"Further control fields."`
	Signature   DebSignature `key:"signature" doc:"Signs the package with OpenPGP."`
	Breaks      Relations    `key:"breaks" doc:"Packages that this one breaks."`
	Predepends  Relations    `key:"predepends" doc:"Packages that must be configured before this one is unpacked."`
	Scripts     DebScripts   `key:"scripts" doc:"Further members of the control archive."`
	Triggers    DebTriggers  `key:"triggers" doc:"The lines of the triggers file."`
}

// Field is a control field.
type Field struct {
	Name  string
	Value string
}

// Compression is a codec and perhaps a level, written as "zstd:19".
type Compression artifact.Compression

// DebScripts are the members of a control archive that only a deb has.
type DebScripts struct {
	Rules     File   `key:"rules" doc:"A rules file."`
	Templates File   `key:"templates" doc:"debconf's templates."`
	Config    Script `key:"config" doc:"debconf's config script."`
}

// DebTriggers are described in deb-triggers(5).
type DebTriggers struct {
	Interest        []string `key:"interest" doc:"Triggers that this package handles."`
	InterestAwait   []string `key:"interest_await" doc:"As interest; the activating package waits."`
	InterestNoAwait []string `key:"interest_noawait" doc:"As interest; the activating package does not wait."`
	Activate        []string `key:"activate" doc:"Triggers that a change to this package sets off."`
	ActivateAwait   []string `key:"activate_await" doc:"As activate; this package waits."`
	ActivateNoAwait []string `key:"activate_noawait" doc:"As activate; this package does not wait."`
}

// DebSignature is a Signature with a deb's choices.
type DebSignature struct {
	Signature
	Method string `key:"method" enum:"debsign,dpkg-sig" doc:"The kind of signature. The default is debsign."`
	Type   string `key:"type" doc:"The signer's role: origin (the default), maint or archive; builder for dpkg-sig."`
	Signer string `key:"signer" doc:"The Signer line of a dpkg-sig signature."`
}

// Signature names an OpenPGP secret key.
type Signature struct {
	Key
	KeyID string `key:"key_id" doc:"Which key of the file signs, in hexadecimal."`
}

// Key says where a signing key and its password come from.
type Key struct {
	KeyFile     string `key:"key_file" doc:"A file that holds the key. If empty, nothing is signed."`
	KeyEnv      string `key:"key_env" doc:"The name of a variable that holds the key, armoured or in base64."`
	PasswordEnv string `key:"password_env" doc:"The name of the variable that holds the key's password."`

	// Secret is empty if nothing is to be signed.
	Secret   artifact.Secret
	Password artifact.Secret
	Position Position
}

// RPM holds what only an rpm has.
type RPM struct {
	Arch        string      `key:"arch" doc:"Written in place of rpm's name for the target's architecture."`
	BuildHost   string      `key:"buildhost" doc:"The build host to record. The real one never is."`
	Compression Compression `key:"compression" doc:"gzip (the default), zstd, xz or lzma, with an optional :level."`
	Group       string      `key:"group" doc:"The Group tag."`
	Packager    string      `key:"packager" doc:"The Packager tag. The default is the maintainer."`
	Prefixes    []string    `key:"prefixes" doc:"Directories that rpm --prefix may move."`
	Signature   Signature   `key:"signature" doc:"Signs the package with OpenPGP."`
	Summary     string      `key:"summary" doc:"The Summary tag. The default is the description's first line."`
	Requires    RPMRequires `key:"requires" doc:"Dependencies of single scripts."`
	Scripts     RPMScripts  `key:"scripts" doc:"Scripts that only rpm runs."`
}

// RPMRequires are the dependencies of single scripts.
type RPMRequires struct {
	Pre  Relations `key:"pre" doc:"Requires(pre)."`
	Post Relations `key:"post" doc:"Requires(post)."`
}

// RPMScripts are the scripts that only an rpm has.
type RPMScripts struct {
	PreTrans  Script `key:"pretrans" doc:"%pretrans."`
	PostTrans Script `key:"posttrans" doc:"%posttrans."`
	Verify    Script `key:"verify" doc:"%verifyscript."`
}

// MacOS holds what only a pkg has.
type MacOS struct {
	Identifier string  `key:"identifier" doc:"A reverse domain name, such as com.example.acme. Darwin targets need it."`
	Title      string  `key:"title" doc:"What Installer calls the product. The default is the name."`
	Welcome    File    `key:"welcome" doc:"Installer's first page: a .txt, .rtf or .html file."`
	License    File    `key:"license" doc:"The licence that Installer asks the user to accept."`
	Conclusion File    `key:"conclusion" doc:"Installer's last page."`
	Sign       MacSign `key:"sign" doc:"Developer ID identities, as PKCS#12."`
}

// MacSign holds a release's Apple identities.
type MacSign struct {
	Application  Application `key:"application" doc:"Signs each Mach-O file."`
	Installer    Key         `key:"installer" doc:"Signs the pkg."`
	ChainFile    File        `key:"chain_file" doc:"Intermediate certificates that the identities lack, in PEM or DER."`
	TimestampURL string      `key:"timestamp_url" doc:"An RFC 3161 server. Without one, signatures carry no timestamp."`
}

// Application is the identity that signs code.
type Application struct {
	Key
	Entitlements File `key:"entitlements" doc:"A plist of entitlements for the programs."`
}
