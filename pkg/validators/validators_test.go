package validators

import (
	"testing"

	"github.com/capz-guard/capz-guard/internal/example/ruletest"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

func TestExamples(t *testing.T) {
	for i, r := range All() {
		t.Run(r.Describe().ID, func(t *testing.T) {
			ruletest.Run(t, func() rule.Rule { return All()[i] })
		})
	}
}
