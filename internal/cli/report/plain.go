package report

import (
	"regexp"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/engine"
)

// logCommand matches what GitHub Actions and Azure Pipelines obey when they see it in a log.
var logCommand = regexp.MustCompile(`(?i)^\s*::|##(vso)?\[`)

// Plain escapes text into one line with no terminal control characters and no CI log commands.
func Plain(text string) string {
	return logCommand.ReplaceAllStringFunc(engine.PlainText(text), func(command string) string {
		last := len(command) - 1
		return command[:last] + `\` + command[last:]
	})
}

// PlainLines is Plain for a text of several lines, whose breaks and leading tabs stay.
func PlainLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		words := strings.TrimLeft(line, "\t")
		lines[i] = line[:len(line)-len(words)] + Plain(words)
	}
	return strings.Join(lines, "\n")
}
