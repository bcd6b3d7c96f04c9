package topology

import (
	"math/rand/v2"
	"testing"

	"github.com/capz-guard/capz-guard/pkg/object"
)

func TestAStencilGivesWhatPatchingGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	value := func() object.Value {
		return object.MustParse(pick(`1`, `"a\"<"`, `null`, `[]`, `[{"b":1}]`, `{"a":{"b":2}}`, `{"labels":{}}`))
	}
	spec, filled := object.MustParse(`{"a":{"b":1},"list":[{"b":1}]}`), 0
	for range 3000 {
		first := make([]operation, random.IntN(4))
		for i := range first {
			path := pick("", "/metadata", "/metadata/labels/a", "/spec", "/spec/a", "/spec/a/b", "/spec/c", "/spec/list", "/spec/list/-", "/spec/list/0", "/spec/list/0/b")
			if first[i] = (operation{Op: pick("add", "add", "replace", "remove"), Path: "/spec/template" + path}); first[i].Op != "remove" {
				first[i].Value, first[i].varies = value(), random.IntN(2) == 0
			}
		}
		s := newStencil(spec, first)
		if s == nil {
			continue
		}
		filled++
		meta, second := value(), append([]operation{}, first...)
		for i := range second {
			if second[i].varies {
				second[i].Value = value()
			}
		}
		want, err := applyPatch(templateDocument(meta, spec), second)
		if got := s.fill(meta, second); err != nil || !object.MustParse(string(got)).Equal(object.MustParse(string(want))) {
			t.Fatalf("%s: got %s, want %s, %v", encode(second).Raw(), got, want, err)
		}
	}
	if filled < 1000 {
		t.Errorf("only %d patches made a stencil", filled)
	}
}
