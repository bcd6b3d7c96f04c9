package akslimits

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// specCheck is one spec under judgement: a classic object's, or an embedded resource's.
type specCheck struct {
	// root is the object or the entry of spec.resources, and item the list item that a row is on.
	root, spec, item object.Value
	// network holds the cluster's network plugin and its mode, if they are known.
	network object.Value
	// entry is the position in spec.resources.
	entry                   int
	aso, template, creating bool
	// labelled means that the object has the cluster-name label.
	labelled bool
	// cured, if set, reports whether a classic object's patches keep the fault at a path from reaching Azure.
	cured    func(path string) bool
	findings rule.Findings
	// failed counts the values that have failed a row, by its grade.
	failed [len(demands)]int
}

// maxReported bounds the findings of one grade, so that a list of faults costs little and advice cannot crowd out a denial.
const maxReported = 100

func (s *specCheck) is(path, text string) bool { return s.spec.Get(path).Is(text) }

func (s *specCheck) has(path string) bool { return s.spec.Get(path).Exists() }

func (s *specCheck) pathTo(path string) string {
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
func (s *specCheck) name() (string, object.Value) {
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

func (s *specCheck) run(rows []row) {
	for i := range rows {
		r := &rows[i]
		if (s.template && !r.appliesToTemplates()) || (!s.creating && r.flags&createOnly != 0) {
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

func (s *specCheck) fails(r *row, v object.Value) bool {
	return (v.Exists() || r.flags&evenAbsent != 0) && !r.holds(s, v)
}

// report records a failed row, unless its field has been denied already.
func (s *specCheck) report(r *row, path string, v object.Value) {
	if r.grade != capz && s.cured != nil && s.cured(path) {
		return
	}
	if s.failed[r.grade]++; s.failed[r.grade] > maxReported {
		return
	}
	path = s.pathTo(path)
	if r.holdsKey == nil && slices.ContainsFunc(s.findings, func(f rule.Finding) bool { return f.Path == path && f.Severity == rule.Deny }) {
		return
	}
	found := "nothing"
	if v.Exists() {
		found = v.String()
	}
	finding := rule.Denyf(path, "found %s, but %s %s", found, demands[r.grade], r.needs).Fix("%s", cmp.Or(r.fix, "correct the value"))
	switch r.grade {
	case advisory:
		finding.Severity = rule.Warn
	case capz:
		finding.Final = s.labelled || r.flags&onceLabelled == 0
	}
	s.findings.Add(finding)
}
