package validators

import (
	"strings"
	"testing"

	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

func TestAKSLimitsRefusesALimitOfNoPools(t *testing.T) {
	if _, err := engine.New([]rule.Rule{&aksLimits{MaxPools: 0}}, engine.Policy{}); err == nil || !strings.Contains(err.Error(), "maxPools is 0") {
		t.Errorf("got %v, want an error that names maxPools", err)
	}
}
