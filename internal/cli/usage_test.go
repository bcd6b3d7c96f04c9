package cli_test

import (
	"strings"
	"testing"
)

func TestMisuseFailsWithItsCause(t *testing.T) {
	files := map[string]string{
		"empty":    "",
		"cel.yaml": `{apiVersion: capz-guard/v1, kind: Config, customRules: [{id: a, match: [{kind: A}], message: m, expression: "\e[2J +"}]}`,
	}
	for line, want := range map[string]string{
		"chek":                         "Did you mean this?\n\tcheck",
		"completion tcsh":              `unknown command "tcsh"`,
		"help chek":                    "Did you mean this?\n\tcheck",
		"help completion tcsh":         `unknown command "tcsh"`,
		"rules a b":                    "see capz-guard rules --help",
		"rules --registration a":       "takes no ID",
		"rules --config=":              "--config is empty",
		"check empty --before=":        "--before is empty",
		"review - --state=":            "--state is empty",
		"preflight --to-kubeconfig=":   "--to-kubeconfig is empty",
		"audit --kubeconfig missing":   "reading the kubeconfig: stat missing",
		"audit --kubeconfig empty":     "found no kubeconfig with a current context",
		"self-test --kubeconfig empty": "found no kubeconfig with a current context",
		"rules --config cel.yaml":      `\x1b[2J`,
		"review \x1b[2J":               `\x1b[2J`,
	} {
		t.Run(line, func(t *testing.T) {
			// If either variable were set, client-go would find a cluster despite the empty kubeconfig.
			t.Setenv("KUBERNETES_SERVICE_HOST", "")
			t.Setenv("KUBERNETES_MASTER", "")
			t.Setenv("KUBECONFIG", "empty")
			if code, stdout, stderr := runAmong(t, files, line); code != 2 || stdout != "" || !strings.Contains(stderr, want) || strings.Contains(stderr, "\x1b") {
				t.Errorf("exit %d\nstdout: %q\nstderr: %q", code, stdout, stderr)
			}
		})
	}
}

func TestCompletionAndVersionFlag(t *testing.T) {
	for line, want := range map[string]string{
		"completion bash": "__start_capz-guard", "completion": "powershell", "--version": "capz-guard version ",
		"help": "Available Commands", "help check": "--before", "help rules system-pool": "--registration", "help completion zsh": "compinit",
	} {
		if code, stdout, stderr := runAmong(t, nil, line); code != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%s: exit %d: %s%s", line, code, stdout, stderr)
		}
	}
}
