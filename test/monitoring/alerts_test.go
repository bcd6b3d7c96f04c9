package monitoring

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestEachAlertFiresAndStaysQuiet(t *testing.T) {
	rules, alerts := renderAlerts(t)
	cases, dir := read(t, "testdata/alerts.yaml"), t.TempDir()
	run(t, "promtool", "check", "rules", write(t, dir, "rules.json", rules))
	run(t, "promtool", "test", "rules", write(t, dir, "cases.yaml", cases))

	var file struct {
		Tests []struct {
			Cases []struct {
				Alertname string
				Expected  []json.RawMessage `json:"exp_alerts"`
			} `json:"alert_rule_test"`
		}
	}
	must(t, yaml.Unmarshal([]byte(cases), &file))
	firing, quiet := map[string]bool{}, map[string]bool{}
	for _, test := range file.Tests {
		for _, c := range test.Cases {
			if len(c.Expected) > 0 {
				firing[c.Alertname] = true
			} else {
				quiet[c.Alertname] = true
			}
		}
	}
	for _, a := range alerts {
		if !firing[a.Alert] || !quiet[a.Alert] {
			t.Errorf("testdata/alerts.yaml must show %s both firing and quiet", a.Alert)
		}
	}
}

func TestThresholdsFollowTheValues(t *testing.T) {
	for _, tc := range []struct{ values, alert, want string }{
		{"certificates.duration=8760h", "CapzGuardCertificateExpiring", "< 604800"},
		{"certificates.duration=24h", "CapzGuardCertificateExpiring", "< 21600"},
		{"certificates.duration=1h08m20s", "CapzGuardCertificateExpiring", "< 1025"},
		{"certificates.duration=1h,certificates.existingSecret=s,certificates.caBundle=-----BEGIN CERTIFICATE-----", "CapzGuardCertificateExpiring", "< 604800"},
		{"webhooks.timeoutSeconds=10", "CapzGuardSlowResponses", "> 10 / 5"},
		{"fullnameOverride=guard", "CapzGuardNoReadyReplica", `service="guard-metrics"} == 1)`},
	} {
		_, alerts := renderAlerts(t, "--set", tc.values)
		if expr := strings.TrimSpace(findAlert(t, alerts, tc.alert).Expr); !strings.HasSuffix(expr, tc.want) {
			t.Errorf("with %s, %s is %s; want it to end in %s", tc.values, tc.alert, expr, tc.want)
		}
	}
}

func TestEachAlertHasARunbookEntry(t *testing.T) {
	_, alerts := renderAlerts(t)
	runbook := read(t, "../../docs/runbook.md")
	var names []string
	for _, a := range alerts {
		names = append(names, a.Alert)
		anchor := "#" + strings.ToLower(a.Alert)
		if url := a.Annotations["runbook_url"]; !strings.HasSuffix(url, "/docs/runbook.md"+anchor) {
			t.Errorf("%s links to %q, want the runbook's %s", a.Alert, url, anchor)
		}
		if row := "| [" + a.Alert + "](" + anchor + ") | " + a.Labels["severity"] + " |"; !strings.Contains(runbook, row) {
			t.Errorf("the runbook's table has no row %s", row)
		}
	}
	if headings := captures(`(?m)^## (CapzGuard\w+)$`, runbook); !slices.Equal(headings, names) {
		t.Errorf("the runbook has entries for\n%v\nand the chart has the alerts\n%v", headings, names)
	}
}

// captures returns the first group of each match.
func captures(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}
