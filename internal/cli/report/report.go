// Package report holds what check, audit and preflight find, and writes it for
// people, programs and code review tools.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// Level is the severity of a finding.
type Level string

// The levels. A Note never changes the exit code.
const (
	// Error is a fault in the input, which kept the command from judging it.
	Error Level = "error"
	Deny  Level = "deny"
	Warn  Level = "warn"
	Note  Level = "note"
)

// Finding is one line of a report. Its text is not escaped; each format does that.
type Finding struct {
	Level Level
	// Rule is a rule's ID, or the name of a command's own test.
	Rule string
	// Object is zero for a finding about the run as a whole.
	Object object.Ref
	// Cluster is the name of the object's cluster, if it has one.
	Cluster string
	// Change is create, update or prune, in a report of check.
	Change string
	File   string
	Line   int

	Path, Problem, Remedy string
	// Related names the other object of a fault between two. No format shows it.
	Related object.Ref
}

// Message returns the finding as the webhook would word it.
func (f Finding) Message() string {
	text := "[" + f.Rule + "] "
	if f.Path != "" {
		text += f.Path + ": "
	}
	text += f.Problem
	if f.Remedy != "" {
		text += "; " + f.Remedy
	}
	return text
}

// FromVerdict returns the engine's results, and the rules that failed, as findings about an object.
func FromVerdict(verdict engine.Verdict, about object.Ref, cluster string) []Finding {
	var findings []Finding
	for _, result := range verdict.Results {
		f := Finding{Level: Warn, Rule: result.Rule, Object: about, Cluster: cluster, Path: result.Path, Problem: result.Problem, Remedy: result.Remedy, Related: result.Related}
		switch {
		case result.Action == engine.Denied:
			f.Level = Deny
		case result.Action == engine.Overridden:
			f.Problem += " (overridden: " + object.Quote(result.OverrideReason) + ")"
		case result.Action == engine.Audited:
			f.Level = Note
			f.Problem += " (the rule is in audit mode)"
		case result.Severity == rule.Deny:
			f.Problem += " (the rule is in warn mode)"
		}
		findings = append(findings, f)
	}
	for _, failure := range verdict.Skipped {
		findings = append(findings, Finding{Level: Warn, Rule: failure.Rule, Object: about, Cluster: cluster,
			Problem: fmt.Sprintf("the rule could not finish: %v", failure.Err)})
	}
	return findings
}

// Report is the outcome of one command.
type Report struct {
	// Command is check, audit or preflight.
	Command string
	// Summary says what was looked at, such as "Checked 7 objects".
	Summary string
	// Counts holds the figures of Summary by name, for programs.
	Counts   map[string]int
	Findings []Finding
	// Rules describes rules and tests in a sentence each, by ID.
	Rules map[string]string
	// FailOnWarning makes a warning fail the run.
	FailOnWarning bool
}

// Describe adds the summaries of an engine's rules to Rules.
func (r *Report) Describe(e *engine.Engine) {
	if r.Rules == nil {
		r.Rules = map[string]string{}
	}
	for _, entry := range e.Rules() {
		r.Rules[entry.ID] = entry.Summary
	}
}

// Count returns the number of findings of a level.
func (r *Report) Count(level Level) (n int) {
	for i := range r.Findings {
		if r.Findings[i].Level == level {
			n++
		}
	}
	return n
}

// Failed reports whether the findings fail the run.
func (r *Report) Failed() bool {
	return r.Count(Error)+r.Count(Deny) > 0 || (r.FailOnWarning && r.Count(Warn) > 0)
}

// sorted orders findings by file and line or, without those, by cluster.
func (r *Report) sorted() []Finding {
	return slices.SortedStableFunc(slices.Values(r.Findings), func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line),
			cmp.Compare(a.Object.Namespace, b.Object.Namespace), cmp.Compare(a.Cluster, b.Cluster))
	})
}

func (r *Report) tally() string {
	if n := r.Count(Error); n > 0 {
		return "Nothing was judged: the input has " + Plural(n, "fault") + "."
	}
	text := r.Summary + ": " + Plural(r.Count(Deny), "denial") + ", " + Plural(r.Count(Warn), "warning")
	if n := r.Count(Note); n > 0 {
		text += ", " + Plural(n, "note")
	}
	if r.Failed() && r.Count(Deny) == 0 {
		text += "; warnings are set to fail"
	}
	return text + "."
}

// Plural returns a count with its noun, such as "1 object" or "2 objects".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// subject names the object and what happens to it, or is "".
func (f Finding) subject() string {
	if f.Object.Kind.Kind == "" {
		return ""
	}
	name := f.Object.Name
	if f.Object.Namespace != "" {
		name = f.Object.Namespace + "/" + name
	}
	return strings.TrimSpace(f.Change + " " + f.Object.Kind.Kind + " " + name)
}

// describe returns the subject and the message as one sentence.
func (f Finding) describe() string {
	if subject := f.subject(); subject != "" {
		return subject + ": " + f.Message()
	}
	return f.Message()
}
