package mutators

import (
	"regexp"
	"testing"

	"github.com/capz-guard/capz-guard/pkg/object"
)

func TestProviderIDCasePatternFindsWhatTheRuleChanges(t *testing.T) {
	pattern := regexp.MustCompile(providerIDCasePattern)
	for group, want := range map[string]bool{
		"resourceGroups/mc_demo": false,
		"resourceGroups/MC_demo": true,
		"resourcegroups/mc_demO": true,
		"resourceGroups/mc_Ä":    true,
	} {
		id := "azure:///subscriptions/AB/" + group + "/providers/Microsoft.Compute/virtualMachines/VM"
		_, changed := (&providerIDCase{}).lower(object.Of(id))
		if matched := pattern.MatchString(id); changed != want || matched != want {
			t.Errorf("%s: changed %t, matched %t; want both %t", group, changed, matched, want)
		}
	}
}
