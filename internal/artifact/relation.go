package artifact

// Version is a package's version, in the spelling that its format stores.
type Version struct {
	Epoch string
	// Upstream marks a pre-release with "~", as dpkg and rpm do.
	Upstream string
	Release  string
}

// String gives [epoch:]upstream[-release].
func (v Version) String() string {
	text := v.Upstream
	if v.Epoch != "" {
		text = v.Epoch + ":" + text
	}
	if v.Release != "" {
		text += "-" + v.Release
	}
	return text
}

// RelationKind says how a package relates to another.
type RelationKind string

// The kinds of Relation.
const (
	Depends RelationKind = "depends"
	// PreDepends is dpkg's Pre-Depends and rpm's Requires(pre).
	PreDepends RelationKind = "pre-depends"
	// PostDepends is rpm's Requires(post).
	PostDepends RelationKind = "post-depends"
	Recommends  RelationKind = "recommends"
	Suggests    RelationKind = "suggests"
	Provides    RelationKind = "provides"
	Conflicts   RelationKind = "conflicts"
	Breaks      RelationKind = "breaks"
	// Replaces is rpm's Obsoletes.
	Replaces RelationKind = "replaces"
)

// Relation is one entry of a relation field.
type Relation struct {
	Kind RelationKind
	// AnyOf holds the alternatives, of which there is usually one.
	AnyOf []Requirement
}

// Requirement names a package or capability, and perhaps a bound on its version.
type Requirement struct {
	// Name holds the whole text of an rpm boolean dependency that is not a plain "or".
	Name string
	// Operator is "<", "<=", "=", ">=", ">" or empty. "<" and ">" are strict.
	Operator string
	Version  string
}

func (r Requirement) String() string {
	if r.Operator == "" {
		return r.Name
	}
	return r.Name + " " + r.Operator + " " + r.Version
}
