package compat

import (
	"regexp"
	"strings"
	"testing"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z-]+) +[A-Z]`)
	flagLine    = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)( \S+)?  .*?(?:\(default ([^:].*)\))?$`)
)

func TestCommandsAndFlags(t *testing.T) {
	var seen facts
	var visit func(command ...string)
	visit = func(command ...string) {
		name := strings.Join(append([]string{"capz-guard"}, command...), " ")
		seen.add("%s", name)
		help := output(t, "", append(command, "--help")...)
		for _, flag := range flagLine.FindAllStringSubmatch(help, -1) {
			short, long, value, fallback := flag[1], flag[2], flag[3], flag[4]
			if value != "" {
				value = " VALUE"
			}
			if fallback != "" {
				fallback = " (default " + fallback + ")"
			}
			seen.add("%s %s%s%s", name, long, value, fallback)
			if short != "" {
				seen.add("%s %s is %s", name, short, long)
			}
		}
		_, commands, _ := strings.Cut(help, "Available Commands:")
		for _, match := range commandLine.FindAllStringSubmatch(commands, -1) {
			visit(append(command, match[1])...)
		}
	}
	visit()
	seen.mustIncludeRecorded(t, "commands.txt")
}

// addRules adds the ID, type and mode of each rule that the command "rules" lists.
func (f *facts) addRules(t *testing.T, prefix string, args ...string) {
	t.Helper()
	_, table, _ := strings.Cut(output(t, "", append([]string{"rules"}, args...)...), "\n")
	for line := range strings.Lines(table) {
		f.add("%s%s", prefix, strings.Join(strings.Fields(line)[:3], " "))
	}
}

func TestRules(t *testing.T) {
	var seen facts
	seen.addRules(t, "")
	seen.mustIncludeRecorded(t, "rules.txt")
}

var (
	// prose matches a field whose text may be reworded, or changes with each release.
	prose = regexp.MustCompile(`(\.(?:message|text|driver\.version)) = ".+"$`)
	// objectCount matches the number of objects read, which grows when a rule reads another kind.
	objectCount = regexp.MustCompile(`(\.counts\.objects) = \d+$`)
)

// addReport adds a command's exit code and the fields of its JSON or SARIF output.
func (f *facts) addReport(t *testing.T, name, stdin string, args ...string) {
	t.Helper()
	stdout, code := run(t, stdin, args...)
	f.add("%s: exit %d", name, code)
	var fields facts
	fields.addDocument(t, name+": ", stdout)
	for _, field := range fields {
		// An empty list of findings may gain notes.
		empty := strings.HasSuffix(field, ".findings = []")
		if empty || strings.Contains(field, ".findings[") {
			f.add("%s: .findings is a list", name)
		}
		if !empty {
			f.add("%s", objectCount.ReplaceAllString(prose.ReplaceAllString(field, "$1 is a string"), "$1 is a number"))
		}
	}
}

func TestCheckAndExitCodes(t *testing.T) {
	cluster := readFile(t, "testdata", "cluster.yaml")
	denied := replace(t, cluster, "mode: System", "mode: User")
	warned := replace(t, cluster, "location: westeurope", "location: chinanorth3\n  azureEnvironment: AzureChinaCloud")
	const change = "check - --before cluster.yaml -n fleet"

	var seen facts
	for name, c := range map[string]struct{ stdin, line string }{
		"new cluster":    {"", "check cluster.yaml -o json"},
		"denial":         {denied, change + " -o json"},
		"denial, SARIF":  {denied, change + " -o sarif"},
		"warning":        {warned, "check - -o json"},
		"fatal warning":  {warned, "check - -o json --fail-on-warning"},
		"prune":          {"", "check - --before cluster.yaml -o json"},
		"invalid YAML":   {"a: b: c", "check - -o json"},
		"review, denied": {review(t, demotion), "review - --state cluster.yaml"},
	} {
		seen.addReport(t, name, c.stdin, strings.Fields(c.line)...)
	}
	commands, _ := run(t, denied, strings.Fields(change+" -o github")...)
	annotation, _, _ := strings.Cut(commands, " ")
	seen.add("denial, GitHub: starts with %s", annotation)

	for _, line := range []string{
		change, change + " -o text", change + " -o github", "version", "--version", "rules system-pool", "rules --registration", "completion bash",
		"no-such-command", "check", "check missing.yaml", "check - --no-such-flag", "check - -o no-such-format", "check - --config missing.yaml",
		"rules no-such-rule", "review missing.json", "audit --kubeconfig missing", "preflight --kubeconfig missing", "self-test --kubeconfig missing",
		"serve --kubeconfig missing --config cluster.yaml",
	} {
		_, code := run(t, denied, strings.Fields(line)...)
		seen.add("capz-guard %s: exit %d", line, code)
	}
	seen.mustIncludeRecorded(t, "check.txt")
}
