package cli_test

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"regexp"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/capz-guard/capz-guard/internal/cli"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// phaseTeller denies a MachinePool with the name of its phase, which shows what state was loaded.
type phaseTeller struct{}

func (*phaseTeller) Describe() rule.Info {
	return rule.Info{
		ID: "phase-teller", Summary: "Tells the phase.", Description: "At length.",
		Targets: []rule.Target{{Kind: kinds.MachinePool, Operations: rule.On(rule.Create)}},
	}
}

func (*phaseTeller) Validate(ctx context.Context, req *rule.Request) (rule.Findings, error) {
	place, err := req.Place(ctx)
	if place.Phase == model.Active && place.Cluster.Get("spec.panic").True() {
		panic("oops")
	}
	return rule.Findings{{Severity: rule.Deny, Path: "spec", Problem: string(place.Phase), Final: true}}, err
}

const (
	poolReview = `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"u","operation":"CREATE","namespace":"default",
		"kind":{"group":"cluster.x-k8s.io","kind":"MachinePool"},"object":{"spec":{"clusterName":"demo"}}}}`
	demoCluster = `{"apiVersion":"cluster.x-k8s.io/v1beta2","kind":"Cluster","metadata":{"name":"demo"}}`
)

// runAmong runs a command line in a folder that holds the given files.
func runAmong(t *testing.T, files map[string]string, line string) (code int, stdout, stderr string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out, errs strings.Builder
	rules := func() []rule.Rule { return []rule.Rule{&phaseTeller{}} }
	code = cli.Run(t.Context(), rules, strings.Fields(line), cli.Streams{In: strings.NewReader(poolReview), Out: &out, Err: &errs})
	return code, out.String(), errs.String()
}

func TestReviewReadsEveryFormOfState(t *testing.T) {
	const other = "apiVersion: v1\nkind: Namespace\nmetadata: {name: default}\n"
	for name, c := range map[string]struct{ state, want string }{
		"one object":        {demoCluster, "Active"},
		"documents":         {"---\n" + other + "---\n# nothing\n---\n" + demoCluster, "Active"},
		"a List":            {`{"apiVersion":"v1","kind":"List","items":[` + demoCluster + `]}`, "Active"},
		"a List in YAML":    {"apiVersion: v1\nkind: List\nitems:\n- " + demoCluster, "Active"},
		"an empty List":     {`{"apiVersion":"v1","kind":"List","items":[]}`, "Absent"},
		"a List of null":    {`{"apiVersion":"v1","kind":"List","items":null}`, "Absent"},
		"another namespace": {strings.Replace(demoCluster, `"name"`, `"namespace":"other","name"`, 1), "Absent"},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{"state": c.state, "other.yaml": strings.Replace(other, "default", "b", 1), "review.json": "\ufeff" + poolReview}
			code, stdout, stderr := runAmong(t, files, "review review.json --state state --state other.yaml")
			var reply admissionv1.AdmissionReview
			if err := json.Unmarshal([]byte(stdout), &reply); err != nil || code != 0 || stderr != "" {
				t.Fatalf("exit %d (%v): %s%s", code, err, stdout, stderr)
			}
			if r := reply.Response; r.Allowed || r.UID != "u" || r.Result.Message != "[phase-teller] spec: "+c.want {
				t.Errorf("got %s, want %s", stdout, c.want)
			}
		})
	}
}

func TestReviewRulesAndVersion(t *testing.T) {
	files := map[string]string{
		"warn.yaml":   "apiVersion: capz-guard/v1\nkind: Config\nrules: {phase-teller: {mode: warn}}",
		"broken.yaml": "a: [", "empty.json": "", "large.json": poolReview + strings.Repeat(" ", 7<<20),
		"panic.json": strings.Replace(demoCluster, "{", `{"spec":{"panic":true},`, 1),
	}
	for _, c := range []struct {
		line           string
		code           int
		stdout, stderr string
	}{
		{"review -", 0, `"code": 403`, `^$`},
		{"review - --mutate", 0, `"allowed": true`, `^$`},
		{"review - --config warn.yaml", 0, `Absent \(would be denied, but the rule is in warn mode\)`, `^$`},
		{"review - --state panic.json", 2, `"code": 503`, `it panicked: oops`},
		{"review - --state broken.yaml", 2, `^$`, `broken\.yaml`},
		{"review - --state missing.yaml", 2, `^$`, `missing\.yaml`},
		{"review - --config broken.yaml", 2, `^$`, `broken\.yaml`},
		{"review missing.json", 2, `^$`, `missing\.json`},
		{"review empty.json", 2, `^$`, `empty\.json: the body is empty`},
		{"review large.json", 2, `^$`, `large\.json: the AdmissionReview is larger than 7 MiB`},
		{"review - --stat x", 2, `^$`, `unknown flag: --stat; see capz-guard review --help`},
		{"rules", 0, `^ID +TYPE +MODE +SUMMARY\nphase-teller +validator +deny +Tells the phase\.\noverride `, `^$`},
		{"rules --config warn.yaml", 0, `phase-teller +validator +warn `, `^$`},
		{"rules phase-teller", 0, `(?s)phase-teller.*At length\.`, `^$`},
		{"rules phase", 2, `^$`, `unknown rule "phase"; did you mean "phase-teller"\?`},
		{"version", 0, `^capz-guard \S+ go\S+ \w+/\w+\n$`, `^$`},
	} {
		t.Run(c.line, func(t *testing.T) {
			named := maps.Clone(files)
			maps.DeleteFunc(named, func(name, _ string) bool { return !strings.Contains(c.line, name) })
			code, stdout, stderr := runAmong(t, named, c.line)
			if code != c.code || !regexp.MustCompile(c.stdout).MatchString(stdout) || !regexp.MustCompile(c.stderr).MatchString(stderr) {
				t.Errorf("exit %d\nstdout: %s\nstderr: %s", code, stdout, stderr)
			}
		})
	}
}
