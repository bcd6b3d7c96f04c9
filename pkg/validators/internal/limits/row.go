package limits

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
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
type predicate func(s *site, v object.Value) bool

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
	// patch is ASO's name for the field, if a classic object's patches can override it.
	patch string
}

const azureName = "(name)"

func (r row) with(flags flag) row { r.flags |= flags; return r }

func (r row) as(g grade) row { r.grade = g; return r }

// site is one spec under judgement: a classic object's, or an embedded resource's.
type site struct {
	// root is the object or the entry of spec.resources, and item the list item that a row is on.
	root, spec, item object.Value
	// network holds the cluster's network plugin and its mode, if they are known.
	network object.Value
	// entry is the position in spec.resources.
	entry                       int
	aso, template, creating     bool
	labelled, recheckedOnUpdate bool
	findings                    rule.Findings
}

func (s *site) is(path, text string) bool { return s.spec.Get(path).Is(text) }

func (s *site) has(path string) bool { return s.spec.Get(path).Exists() }

func (s *site) pathTo(path string) string {
	prefix := ""
	if s.aso {
		prefix = "spec.resources[" + strconv.Itoa(s.entry) + "]."
	}
	switch {
	case path == "metadata.name":
		return prefix + path
	case s.template:
		return "spec.template.spec." + path
	}
	return prefix + "spec." + path
}

// name finds the field that names the resource in Azure. A template's own name is not passed on.
func (s *site) name() (string, object.Value) {
	field := "name"
	if s.aso {
		field = "azureName"
	}
	if v := s.spec.Field(field); !v.Empty() {
		return field, v
	}
	if v := s.root.Get("metadata.name"); !v.Empty() && v.Type() == object.String && !s.template {
		return "metadata.name", v
	}
	return field, object.Value{}
}

func (s *site) run(rows []row) {
	for i := range rows {
		r := &rows[i]
		if (s.template && (r.grade != capz || r.flags&(notTemplate|onceLabelled) != 0)) || (!s.creating && r.flags&createOnly != 0) {
			continue
		}
		list, below, each := strings.Cut(r.path, "[]")
		switch {
		case r.path == azureName:
			if path, v := s.name(); s.fails(r, v) {
				s.report(r, path, v)
			}
		case each:
			for at, item := range s.spec.Get(list).Items() {
				s.item = item
				if v := item.Get(strings.TrimPrefix(below, ".")); s.fails(r, v) {
					s.report(r, list+"["+strconv.Itoa(at)+"]"+below, v)
				}
			}
		case r.holdsKey != nil:
			for key := range s.spec.Get(r.path).Fields() {
				if !r.holdsKey(key) {
					s.report(r, r.path, object.Of(key))
				}
			}
		default:
			if v := s.spec.Get(r.path); s.fails(r, v) {
				s.report(r, r.path, v)
			}
		}
	}
}

func (s *site) fails(r *row, v object.Value) bool {
	return (v.Exists() || r.flags&evenAbsent != 0) && !r.holds(s, v)
}

// report records a failed row. Of a field's denials only the first is worth reading.
func (s *site) report(r *row, path string, v object.Value) {
	path = s.pathTo(path)
	if r.holdsKey == nil && slices.ContainsFunc(s.findings, func(f rule.Finding) bool { return f.Path == path && f.Severity == rule.Deny }) {
		return
	}
	found := "nothing"
	if v.Exists() {
		found = v.String()
	}
	finding := rule.Denyf(path, "found %s, but %s %s", found, demands[r.grade], r.needs).Fix("%s", cmp.Or(r.fix, "correct the value"))
	switch {
	case r.grade == advisory, r.grade == hard && r.patch != "" && !s.aso && aks.Patches(s.spec, r.patch):
		finding.Severity = rule.Warn
	case r.grade == capz:
		finding.Final = (s.creating || s.recheckedOnUpdate) && (s.labelled || r.flags&onceLabelled == 0)
	}
	s.findings.Add(finding)
}

// The constructors of common rows. Their grade is capz.

func required(path string) row {
	return row{path: path, flags: evenAbsent, needs: "a value", fix: "set it", holds: func(_ *site, v object.Value) bool { return v.Exists() }}
}

func oneOf(path string, values ...string) row {
	return row{path: path, needs: "one of " + strings.Join(values, ", "), fix: "choose one of those",
		holds: func(_ *site, v object.Value) bool { return slices.ContainsFunc(values, v.Is) }}
}

func between(path string, low, high int64) row {
	return row{path: path, needs: fmt.Sprintf("a whole number from %d to %d", low, high), fix: "choose one in that range",
		holds: func(_ *site, v object.Value) bool { n, ok := v.Int(); return ok && low <= n && n <= high }}
}

func atLeast(path string, low int64) row {
	return row{path: path, needs: fmt.Sprintf("a whole number of at least %d", low), fix: "raise it",
		holds: func(_ *site, v object.Value) bool { n, ok := v.Int(); return ok && low <= n }}
}

func shaped(path, needs string, holds func(string) bool) row {
	return row{path: path, needs: needs, holds: func(_ *site, v object.Value) bool { return v.Type() == object.String && holds(v.Text()) }}
}

func typed(path string, want object.Type) row {
	return row{path: path, grade: mistyped, needs: "a value of type " + string(want), fix: "write it as that type, minding YAML's quotes",
		holds: func(_ *site, v object.Value) bool { return v.Type() == want }}
}

// unless excuses the values for which another predicate holds.
func (r row) unless(excused predicate) row {
	holds := r.holds
	r.holds = func(s *site, v object.Value) bool { return excused(s, v) || holds(s, v) }
	return r
}

func blank(_ *site, v object.Value) bool { return v.Is("") }
