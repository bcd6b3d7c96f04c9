package immutablefields

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/internal/azure/defaults"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// Table is the guarded fields of one kind.
type Table struct {
	kind schema.GroupKind
	// resource is the kind's plural name, if it is irregular.
	resource string
	// root is the path that the rows lie below. It is "" if their paths are whole.
	root string
	rows []row
	// remedy is the way to get the new value.
	remedy string
	// configured marks rows from the configuration, which CAPZ knows nothing of.
	configured bool
	// replaced marks a kind that a topology replaces when its dry run shows a change.
	replaced bool
}

// update is what a row may look at besides its own field.
type update struct {
	// stored is the old object.
	stored *object.Object
	// spec is the table's root.
	spec sides
}

// Kind returns the kind that the table guards.
func (t *Table) Kind() schema.GroupKind { return t.kind }

// Targets returns the requests that the table needs. Fields that controllers
// write fail open, so that they go on working while the webhook is down.
func (t *Table) Targets() []rule.Target {
	var targets []rule.Target
	for _, failOpen := range []bool{false, true} {
		target := rule.Target{Kind: t.kind, Resource: t.resource, Operations: rule.On(rule.Update), FailOpen: failOpen}
		for _, r := range t.rows {
			if (r.written || r.unsure) == failOpen {
				target.Fields = watch(target.Fields, join(t.root, cmp.Or(r.list, r.path)))
			}
		}
		if len(target.Fields) > 0 {
			targets = append(targets, target)
		}
	}
	return targets
}

// Check judges an update. A change counts if it breaks a row both as written and
// after defaults, so these are applied only to an update that looks wrong.
func (t *Table) Check(change *model.Change) (rule.Findings, error) {
	if (t.replaced || t.configured) && topologyDryRun(change) {
		return nil, nil
	}
	j := tableCheck{Table: t, change: change, written: t.update(change.Old, change.Object)}
	var list string
	var matched []match
	for i := range t.rows {
		r := &t.rows[i]
		if r.list == "" {
			if v := j.written.spec.get(r.path); !v.equal() {
				j.judge(r, v, nil)
			}
			continue
		}
		if r.list != list {
			list, matched = r.list, nil
			if v := j.written.spec.get(list); !v.equal() {
				matched = matches(v, func(item object.Value) string { return item.Field("name").Text() })
			}
		}
		for k := range matched {
			if v := matched[k].get(r.path); !v.equal() {
				j.judge(r, v, &matched[k])
			}
		}
	}
	return j.findings, j.err
}

func (t *Table) update(old, now *object.Object) update {
	return update{stored: old, spec: sides{old.Get(t.root), now.Get(t.root)}}
}

// topologyDryRun reports whether the topology controller is only asking what a change would do.
func topologyDryRun(change *model.Change) bool {
	return change.DryRun && change.Object.Annotation(model.TopologyDryRunAnnotation).Exists()
}

// tableCheck is one use of a table.
type tableCheck struct {
	*Table
	change  *model.Change
	written update
	// defaulted is filled in when it is first needed.
	defaulted update
	findings  rule.Findings
	err       error
}

// judge reports on a field that differs as written. Item is nil unless the row is of a list.
func (j *tableCheck) judge(r *row, v sides, item *match) {
	if j.err != nil || (r.when.holds != nil && !r.when.holds(j.written)) {
		return
	}
	faults := r.faults(j.written, v)
	if len(faults) == 0 || (r.derived && j.followsOtherFields(r, v)) {
		return
	}
	oldPath, path := r.path, r.path
	if item != nil {
		oldPath, path = join(r.list+index(item.oldIndex), r.path), join(r.list+index(item.nowIndex), r.path)
	}
	if !r.asWritten {
		if j.err = j.applyDefaults(); j.err != nil {
			return
		}
		faults = r.faults(j.defaulted, sides{j.defaulted.spec.old.Get(oldPath), j.defaulted.spec.now.Get(path)})
	}
	for _, d := range faults {
		j.findings.Add(j.finding(r, join(j.root, path), d))
	}
}

func (j *tableCheck) applyDefaults() error {
	if j.defaulted.stored != nil {
		return nil
	}
	old, err := defaults.Apply(j.change.Old)
	if err != nil {
		return err
	}
	now, err := defaults.Apply(j.change.Object)
	if err != nil {
		return err
	}
	j.defaulted = j.update(old, now)
	return nil
}

// followsOtherFields reports whether two manifests differ only in what was defaulted
// for each of them. The stored object keeps the default that it was created with.
func (j *tableCheck) followsOtherFields(r *row, v sides) bool {
	return j.change.Has(model.Manifests) && v.old.Equal(defaults.Derived(j.change.Old, r.path)) && v.now.Equal(defaults.Derived(j.change.Object, r.path))
}

func (j *tableCheck) finding(r *row, path string, d difference) rule.Finding {
	f := rule.Finding{Severity: rule.Deny, Path: path + d.at, Problem: d.problem, Remedy: r.remedy, Final: !j.configured}
	if r.unsure {
		f.Severity, f.Final = rule.Warn, false
	}
	if f.Problem == "" {
		what, who := d.describe(), "CAPZ"
		if r.secret {
			what = "it differs from what is stored"
		}
		if j.configured {
			who = "the setting extraRows"
		}
		f.Problem = what + ", and " + who + " refuses " + r.rule.refuses
	}
	if f.Remedy == "" {
		f.Remedy = "put the old value back, or " + j.remedy
		if !d.old.Exists() {
			f.Remedy = "leave it out, or " + j.remedy
		}
	}
	return f
}

func join(parent, path string) string {
	if parent == "" || path == "" {
		return parent + path
	}
	return parent + "." + path
}
