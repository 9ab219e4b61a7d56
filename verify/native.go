package verify

var (
	nativeRules []Rule
	machoRules  []Rule
	elfRules    []Rule
)
