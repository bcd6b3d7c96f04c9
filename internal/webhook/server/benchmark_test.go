package server

import (
	"bytes"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/capz-guard/capz-guard/internal/example"
	"github.com/capz-guard/capz-guard/internal/state/store"
	"github.com/capz-guard/capz-guard/internal/webhook/metrics"
	"github.com/capz-guard/capz-guard/internal/webhook/review"
	"github.com/capz-guard/capz-guard/pkg/engine"
	"github.com/capz-guard/capz-guard/pkg/mutators"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/validators"
)

// BenchmarkHandler is for profiling: the handler with every rule, without TLS or a
// network. The figures that count come from "make bench".
func BenchmarkHandler(b *testing.B) {
	const agentPool = `{"resources":[{"apiVersion":"containerservice.azure.com/v1api20240901","kind":"ManagedClustersAgentPool",` +
		`"metadata":{"name":"demo-sys"},"spec":{"availabilityZones":["1","2","3"],"azureName":"sys","enableAutoScaling":true,"maxCount":6,` +
		`"maxPods":110,"minCount":3,"mode":"System","nodeLabels":{"team":"platform"},"osDiskSizeGB":128,"osType":"Linux",` +
		`"owner":{"name":"demo"},"type":"VirtualMachineScaleSets","vmSize":"Standard_D4s_v5"}}]}`
	for _, c := range []struct {
		name, given, want string
		edits             []object.Edit
	}{
		{"update", "classic", `"allowed":true}`, nil},
		{"aso", "aso", `"allowed":true}`, []object.Edit{
			{Path: "request.kind.kind", Value: object.Of("AzureASOManagedMachinePool")},
			{Path: "request.oldObject.spec", Value: object.MustParse(agentPool)},
			{Path: "request.object.spec", Value: object.MustParse(strings.Replace(agentPool, `"maxCount":6`, `"maxCount":9`, 1))},
		}},
		{"denial", "classic", `"code":403`, []object.Edit{{Path: "request.object.spec.sku", Value: object.Of("Standard_D8s_v5")}}},
	} {
		b.Run(c.name, func(b *testing.B) {
			serve, body := benchmarkHandler(b, c.given).route(review.Validate), recordedUpdate(b, c.edits)
			reader, w := bytes.NewReader(body), &replyBuffer{header: http.Header{}}
			r := post("/validate?timeout=5s", reader)
			b.ReportAllocs()
			for b.Loop() {
				reader.Reset(body)
				w.Reset()
				serve(w, r)
			}
			if !strings.Contains(w.String(), c.want) {
				b.Fatalf("the reply lacks %s: %s", c.want, w)
			}
		})
	}
}

func benchmarkHandler(b *testing.B, given string) *handler {
	e, err := engine.New(slices.Concat(validators.All(), mutators.All()), engine.Policy{})
	if err != nil {
		b.Fatal(err)
	}
	objects, _, err := (&example.Example{Given: []string{given}, Delete: "Cluster/demo"}).Build()
	if err != nil {
		b.Fatal(err)
	}
	records, err := store.NewTrimmed(e.Needs())
	if err != nil {
		b.Fatal(err)
	}
	records.Put(objects...)
	h := &handler{
		bodyReader: newBodyReader(), metrics: metrics.New(func(string) bool { return true }), state: &engine.State{View: records},
		record: func(*review.Answer) {}, log: zap.New(zap.WriteTo(io.Discard)),
	}
	h.use(e)
	return h
}

// recordedUpdate returns the recorded request, moved to the examples' cluster.
func recordedUpdate(b *testing.B, edits []object.Edit) []byte {
	data, err := os.ReadFile("../../../pkg/guard/testdata/bench-update.json")
	if err != nil {
		b.Fatal(err)
	}
	moved := strings.NewReplacer("c0-p0", "demo-sys", `"c0"`, `"demo"`, `"small"`, `"`+example.Namespace+`"`).Replace(string(data))
	edited, _, err := (&object.Object{Root: object.MustParse(moved)}).Apply(edits...)
	if err != nil {
		b.Fatal(err)
	}
	return edited.Root.Raw()
}

type replyBuffer struct {
	bytes.Buffer
	header http.Header
}

func (w *replyBuffer) Header() http.Header            { return w.header }
func (*replyBuffer) WriteHeader(int)                  {}
func (*replyBuffer) SetReadDeadline(time.Time) error  { return nil }
func (*replyBuffer) SetWriteDeadline(time.Time) error { return nil }
