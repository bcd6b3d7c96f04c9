package engine

import (
	"slices"

	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// binding is a rule with its targets of one kind.
type binding struct {
	*Entry
	targets []target
}

// target is a rule.Target whose Fields are sorted for matching. A kind's rules
// watch dozens of paths, and an update changes one or two.
type target struct {
	rule.Target
	// inSpec holds the paths below each member of spec, and elsewhere the others.
	inSpec    map[string][]string
	elsewhere []string
}

func compile(declared rule.Target) target {
	t := target{Target: declared, inSpec: map[string][]string{}}
	if len(declared.Fields) == 0 {
		t.elsewhere = []string{"spec"}
	}
	for _, path := range declared.Fields {
		if steps, _ := object.Steps(path); len(steps) > 1 && steps[0] == "spec" {
			t.inSpec[steps[1]] = append(t.inSpec[steps[1]], path)
		} else {
			t.elsewhere = append(t.elsewhere, path)
		}
	}
	return t
}

// matcher says which rules want one change.
type matcher struct {
	change *model.Change
	// changedInSpec names the members of spec that an update changes.
	changedInSpec []string
}

func newMatcher(change *model.Change) matcher {
	m := matcher{change: change}
	if change.Operation == rule.Update {
		m.changedInSpec = change.Old.Get("spec").AppendChanged(nil, change.Object.Get("spec"))
	}
	return m
}

// match reports whether a rule wants the change, and whether it may fail open on it.
func (m matcher) match(b binding) (wanted, failOpen bool) {
	for i := range b.targets {
		switch t := &b.targets[i]; {
		case wanted && t.FailOpen, !m.wants(t):
		case t.FailOpen:
			wanted = true
		default:
			return true, false
		}
	}
	return wanted, true
}

func (m matcher) wants(t *target) bool {
	switch {
	case m.change.Subresource != "":
		return t.Scale && m.change.Subresource == scaleSubresource
	case !slices.Contains(t.Operations, m.change.Operation):
		return false
	case m.change.Operation != rule.Update:
		return true
	}
	for _, member := range m.changedInSpec {
		for _, path := range t.inSpec[member] {
			if len(path) == len("spec.")+len(member) || m.change.Changed(path) {
				return true
			}
		}
	}
	return slices.ContainsFunc(t.elsewhere, m.change.Changed)
}
