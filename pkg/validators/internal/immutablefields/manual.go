package immutablefields

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// line is one line of a table in the manual: the fields of a kind that share a rule.
type line struct {
	kind, rule string
	fields     []string
}

type lines []line

func (ls *lines) add(kind, field, rule string) {
	at := slices.IndexFunc(*ls, func(l line) bool { return l.kind == kind && l.rule == rule })
	if at < 0 {
		at, *ls = len(*ls), append(*ls, line{kind: kind, rule: rule})
	}
	(*ls)[at].fields = append((*ls)[at].fields, "`"+field+"`")
}

func (ls lines) markdown(heading string) string {
	var text strings.Builder
	fmt.Fprintf(&text, "| Kind | Fields | %s |\n|---|---|---|", heading)
	for i, l := range ls {
		if i > 0 && ls[i-1].kind == l.kind {
			l.kind = ""
		}
		fmt.Fprintf(&text, "\n| %s | %s | %s |", l.kind, strings.Join(l.fields, ", "), l.rule)
	}
	return text.String()
}

// Markdown lists the rows of tables.
func Markdown(tables []*Table) string {
	var ls lines
	for _, t := range tables {
		for _, r := range t.rows {
			field := cmp.Or(r.path, t.root)
			if r.list != "" {
				field = r.list + "[]." + field
			}
			ls.add(t.kind.Kind, field, r.summary())
		}
	}
	return ls.markdown("Rule")
}

func (r *row) summary() string {
	parts := []string{r.rule.name, r.note, r.when.text}
	if r.zero {
		parts[0] += " (zero is unset)"
	}
	if r.unordered {
		parts = append(parts, "in any order")
	}
	if r.unsure {
		parts = append(parts, "a warning")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// EmbeddedMarkdown lists the guarded fields of embedded ASO objects.
func EmbeddedMarkdown() string {
	var ls lines
	for _, t := range append(slices.Clone(embeddedTables), otherEmbedded) {
		for _, r := range append([]embeddedRow{{path: "azureName", grade: byASO}}, t.rows...) {
			if t.host.Empty() {
				r.grade = advisory
			}
			ls.add(cmp.Or(t.kind.Kind, "Any other"), r.path, cmp.Or(r.note, "a change")+" is "+r.grade.name)
		}
	}
	return ls.markdown("Outcome")
}
