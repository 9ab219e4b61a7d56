package recipes

import (
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
	"github.com/pkgtool/pkgtool/verify"
)

// policyKeys are what a recipe asks of the verifier. They are the same for every target.
type policyKeys struct {
	Supports []string   `key:"supports" doc:"The oldest systems promised, such as debian-11, el-8 or macos-12."`
	Verify   verifyKeys `key:"verify" doc:"Further demands on the packages, and findings to excuse."`
}

type verifyKeys struct {
	Require []requirement `key:"require" doc:"Libraries that are loaded by name at run time, and so must ship."`
	Waive   []waiver      `key:"waive" doc:"Findings to excuse."`
	Enable  []string      `key:"enable" doc:"The IDs of opt-in rules to run."`
}

type requirement struct {
	Path string      `key:"path,required" doc:"The library, relative to the bundle unless absolute."`
	OS   artifact.OS `key:"os" enum:"linux,darwin" doc:"Require it on this system only."`
}

type waiver struct {
	Rule   string `key:"rule,required" doc:"The rule's ID."`
	Path   string `key:"path" doc:"A pattern of the files to excuse, relative to the bundle unless absolute."`
	Reason string `key:"reason,required,multiline" doc:"Why the finding is acceptable."`
}

func (k *policyKeys) policy(d *decoder) verify.Policy {
	policy := verify.Policy{Enable: k.Verify.Enable}
	for i, name := range k.Supports {
		release, err := system.Lookup(name)
		if err != nil {
			cause, fix, _ := strings.Cut(err.Error(), "; ")
			d.reject(&k.Supports[i], fix, "%s", cause)
		}
		policy.Supports = append(policy.Supports, release.Name)
	}
	for i := range k.Verify.Enable {
		d.knownRule(&k.Verify.Enable[i])
	}
	for _, required := range k.Verify.Require {
		policy.Require = append(policy.Require, verify.Requirement(required))
	}
	for i := range k.Verify.Waive {
		w := &k.Verify.Waive[i]
		if err := verify.Waiver(*w).Validate(); d.knownRule(&w.Rule) && w.Reason != "" && err != nil {
			d.reject(w, "", "%v", err)
		}
		policy.Waive = append(policy.Waive, verify.Waiver(*w))
	}
	return policy
}

func (d *decoder) knownRule(id *string) bool {
	if _, known := verify.Lookup(*id); known {
		return true
	}
	var ids []string
	for _, rule := range verify.Rules() {
		ids = append(ids, rule.ID)
	}
	fix := "`pkgtool explain` lists the rules"
	if suggest.Nearest(*id, ids) != "" {
		fix = suggest.Choice(*id, ids)
	}
	d.reject(id, fix, "unknown rule %q", *id)
	return false
}
