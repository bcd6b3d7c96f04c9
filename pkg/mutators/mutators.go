// Package mutators holds capz-guard's own mutators, one to a file.
package mutators

import "github.com/capz-guard/capz-guard/pkg/rule"

// All returns a new instance of each mutator, in the order in which they run.
func All() []rule.Rule {
	return []rule.Rule{
		newMoveRelease(),
		newMoveRepair(),
		newProviderIDCase(),
		newAgentPoolSync(),
		newASOCloud(),
	}
}
