package recipes

// PolicyKeys are what a recipe asks of the verifier.
type PolicyKeys struct {
	Supports []string `key:"supports" doc:"The oldest systems promised, such as debian-11, el-8 or macos-12."`
	Verify   Verify   `key:"verify" doc:"Further demands on the packages, and findings to excuse."`
}

// Verify adjusts the verifier's rules.
type Verify struct {
	Require []Requirement `key:"require" doc:"Files that are loaded by name at run time, and so must ship."`
	Waive   []Waiver      `key:"waive" doc:"Findings to excuse."`
}

// Requirement is a file that must ship, in every slice.
type Requirement struct {
	Path string `key:"path,required" doc:"Relative to the bundle, unless absolute."`
	OS   string `key:"os" enum:"linux,darwin" doc:"Require it on this system only."`
}

// Waiver excuses one rule's findings.
type Waiver struct {
	Rule   string `key:"rule,required" doc:"The rule's ID."`
	Path   string `key:"path" doc:"A pattern of the files to excuse, relative to the bundle unless absolute."`
	Reason string `key:"reason,required,multiline" doc:"Why the finding is acceptable."`
}
