package validators

import (
	"strings"
	"testing"
)

func TestCloudEnvironmentRefusesBadSettings(t *testing.T) {
	for want, clouds := range map[string][]string{
		"asoClouds is empty": {},
		`asoClouds[1]: unknown cloud "AzureChina"; did you mean "AzureChinaCloud"?`: {"AzurePublicCloud", "AzureChina"},
	} {
		if err := (&cloudEnvironment{ASOClouds: clouds}).Prepare(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
