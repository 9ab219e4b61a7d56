package verify

var (
	scriptRules  []Rule
	serviceRules []Rule
	upgradeRules []Rule
)
