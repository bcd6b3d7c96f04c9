package akslimits

import (
	"testing"

	"github.com/capz-guard/capz-guard/internal/example"
	"github.com/capz-guard/capz-guard/pkg/rule"
)

// BenchmarkAdmittedUpdate gives the request no surroundings, so any lookup would panic.
func BenchmarkAdmittedUpdate(b *testing.B) {
	examples, err := example.Parse(`
- {name: classic, given: [classic], update: AzureManagedMachinePool/demo-apps, set: {spec.scaling: {minSize: 1, maxSize: 3}}}
- {name: aso, given: [aso], update: AzureASOManagedMachinePool/demo-apps, set: {"spec.resources[0].spec.tags": {team: a}}}`)
	if err != nil {
		b.Fatal(err)
	}
	for _, e := range examples {
		_, change, err := e.Build()
		if err != nil {
			b.Fatal(err)
		}
		b.Run(e.Name, func(b *testing.B) {
			req := &rule.Request{Change: change}
			b.ReportAllocs()
			for b.Loop() {
				if findings, err := Check(b.Context(), req, 100); len(findings) > 0 || err != nil {
					b.Fatal(findings, err)
				}
			}
		})
	}
}
