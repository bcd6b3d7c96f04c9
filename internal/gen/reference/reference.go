// Package reference writes the rules' pages from their declarations.
package reference

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/capz-guard/capz-guard/internal/config"
	"github.com/capz-guard/capz-guard/pkg/engine"
)

// Type returns "validator" or "mutator".
func Type(entry *engine.Entry) string {
	if entry.Mutates() {
		return "mutator"
	}
	return "validator"
}

// Index returns the Markdown list of rules, linked to pages named <id>.md.
func Index(entries []*engine.Entry) string {
	var b strings.Builder
	b.WriteString("# Rules\n\n| Rule | Type | Default | What it does |\n|---|---|---|---|\n")
	for _, entry := range entries {
		fmt.Fprintf(&b, "| [`%[1]s`](%[1]s.md) | %s | %s | %s |\n", entry.ID, Type(entry), entry.Mode, entry.Summary)
	}
	return b.String()
}

// Page returns a rule's page in Markdown.
func Page(entry *engine.Entry) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\n\n%s\n\n", entry.ID, entry.Summary)
	if entry.Description != "" {
		fmt.Fprintf(&b, "%s\n\n", strings.TrimSpace(entry.Description))
	}
	writeTargets(&b, entry)
	if !entry.Fixed() {
		writeSettings(&b, entry)
	}
	if entry.Examples != "" {
		fmt.Fprintf(&b, "## Examples\n\nThe tests run these. Each starts from ready-made objects (`given`), edits them (`with`), and sends one request.\n\n```yaml\n%s\n```\n\n",
			strings.TrimSpace(entry.Examples))
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// writeTargets lists the requests that the rule sees, with one row for all the kinds that it treats alike.
func writeTargets(b *strings.Builder, entry *engine.Entry) {
	var order []string
	kinds := map[string][]string{}
	for _, target := range entry.Targets {
		var operations []string
		for _, operation := range target.Operations {
			operations = append(operations, string(operation))
		}
		if target.Scale {
			operations = append(operations, "`/scale`")
		}
		outage := "refused"
		if target.FailOpen {
			outage = "admitted"
		}
		row := strings.Join(operations, ", ") + " | " + outage
		if kinds[row] == nil {
			order = append(order, row)
		}
		if !slices.Contains(kinds[row], target.Kind.Kind) {
			kinds[row] = append(kinds[row], target.Kind.Kind)
		}
	}
	b.WriteString("## Requests\n\n| Kinds | Operations | While the webhook is down |\n|---|---|---|\n")
	for _, row := range order {
		fmt.Fprintf(b, "| %s | %s |\n", strings.Join(kinds[row], ", "), row)
	}
	b.WriteString("\n")
}

func writeSettings(b *strings.Builder, entry *engine.Entry) {
	var modes []string
	for _, mode := range entry.Modes() {
		modes = append(modes, "`"+string(mode)+"`")
	}
	fmt.Fprintf(b, "## Settings\n\nUnder `rules.%s` in the configuration.\n\n| Key | Value | Meaning |\n|---|---|---|\n", entry.ID)
	fmt.Fprintf(b, "| `mode` | `%s` | One of %s. |\n", entry.Mode, strings.Join(modes, ", "))
	for _, setting := range config.Settings(reflect.TypeOf(entry.Rule)) {
		field := reflect.Indirect(reflect.ValueOf(entry.Rule)).FieldByIndex(setting.Index)
		value, _ := json.Marshal(field.Interface()) // It was decoded from JSON.
		shown := strings.ReplaceAll("`"+string(value)+"`", "`null`", "none")
		fmt.Fprintf(b, "| `%s` | %s | %s |\n", setting.Key, shown, tableCell(setting.Tag.Get("doc")))
		if setting.Type.Kind() == reflect.Slice {
			for _, member := range config.Settings(setting.Type.Elem()) {
				fmt.Fprintf(b, "| `%s[].%s` | | %s |\n", setting.Key, member.Key, tableCell(member.Tag.Get("doc")))
			}
		}
	}
	b.WriteString("\n")
}

func tableCell(text string) string { return cmp.Or(strings.ReplaceAll(text, "|", `\|`), " ") }
