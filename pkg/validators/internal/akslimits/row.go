package akslimits

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// grade says who objects to a value, and so how much that weighs.
type grade int

const (
	capz     grade = iota // CAPZ's webhook or schema refuses it.
	hard                  // Azure refuses it.
	advisory              // Azure advises against it.
	mistyped              // ASO's schema refuses it.
)

var demands = [...]string{capz: "CAPZ requires", hard: "AKS requires", advisory: "AKS expects", mistyped: "ASO requires"}

// flag narrows or widens where a row applies.
type flag int

const (
	// evenAbsent runs the row on a missing field too.
	evenAbsent flag = 1 << iota
	// createOnly leaves updates to another rule, or to a controller.
	createOnly
	// notTemplate marks a check that CAPZ does not make on templates.
	notTemplate
	// onceLabelled marks a check that CAPZ puts off until the cluster-name label is there.
	onceLabelled
)

// predicate reports whether a value is acceptable.
type predicate func(s *specCheck, v object.Value) bool

// row is one requirement on one field.
type row struct {
	// path is below the spec. One "[]" stands for each item of a list, and azureName for the name in Azure.
	path  string
	grade grade
	flags flag
	// needs completes the sentence "AKS requires ...".
	needs string
	fix   string
	holds predicate
	// holdsKey, in place of holds, judges each key of an object.
	holdsKey func(string) bool
}

func (r *row) appliesToTemplates() bool {
	return r.grade == capz && r.flags&(notTemplate|onceLabelled) == 0
}

func (r *row) top() string {
	top, _, _ := strings.Cut(r.path, ".")
	return strings.TrimSuffix(top, "[]")
}

const azureName = "(name)"

func (r row) with(flags flag) row { r.flags |= flags; return r }

// byAzure makes a row one that Azure enforces, and CAPZ does not.
func (r row) byAzure() row { r.grade = hard; return r }

// The constructors of common rows. Their grade is capz.

func required(path string) row {
	return row{path: path, flags: evenAbsent, needs: "a value", fix: "set it", holds: func(_ *specCheck, v object.Value) bool { return v.Exists() }}
}

// neededByAzure is for a string that the CRD requires, but that CAPZ's defaulting webhook
// first fills in with "". So a template may leave it to the patches of its ClusterClass.
func neededByAzure(path string) row { return required(path).byAzure() }

func oneOf(path string, values ...string) row {
	return row{path: path, needs: "one of " + strings.Join(values, ", "), fix: "choose one of those",
		holds: func(_ *specCheck, v object.Value) bool { return slices.ContainsFunc(values, v.Is) }}
}

func between(path string, low, high int64) row {
	return row{path: path, needs: fmt.Sprintf("a whole number from %d to %d", low, high), fix: "choose one in that range",
		holds: func(_ *specCheck, v object.Value) bool { n, ok := v.Int(); return ok && low <= n && n <= high }}
}

func atLeast(path string, low int64) row {
	return row{path: path, needs: fmt.Sprintf("a whole number of at least %d", low), fix: "raise it",
		holds: func(_ *specCheck, v object.Value) bool { n, ok := v.Int(); return ok && low <= n }}
}

func shaped(path, needs string, holds func(string) bool) row {
	return row{path: path, needs: needs, holds: func(_ *specCheck, v object.Value) bool { return v.Type() == object.String && holds(v.Text()) }}
}

func typed(path string, want object.Type) row {
	return row{path: path, grade: mistyped, needs: "a value of type " + string(want), fix: "write it as that type, minding YAML's quotes",
		holds: func(_ *specCheck, v object.Value) bool { return v.Type() == want }}
}

// unless excuses the values for which another predicate holds.
func (r row) unless(excused predicate) row {
	holds := r.holds
	r.holds = func(s *specCheck, v object.Value) bool { return excused(s, v) || holds(s, v) }
	return r
}

func blank(_ *specCheck, v object.Value) bool { return v.Is("") }
