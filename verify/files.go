package verify

var fileRules = []Rule{unreadable, waiverUnused}

var pythonRules []Rule
