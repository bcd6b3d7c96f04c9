package apply

import (
	"testing"

	"github.com/capz-guard/capz-guard/pkg/object"
)

func TestMergeKeepsWhatOthersWrote(t *testing.T) {
	stored := object.MustParse(`{"metadata":{"labels":{"mine":"1","theirs":"2"}},"spec":{"a":{"b":1,"c":2},"gone":{"x":1},"list":[1,2],"nulled":1}}`)
	was := object.MustParse(`{"metadata":{"labels":{"mine":"1"}},"spec":{"a":{"b":1},"gone":{},"list":[1],"nulled":1}}`)
	next := object.MustParse(`{"metadata":{},"spec":{"a":{"b":5},"list":[3],"nulled":null,"new":{"y":1}}}`)
	want := object.MustParse(`{"metadata":{"labels":{"theirs":"2"}},"spec":{"a":{"b":5,"c":2},"list":[3],"new":{"y":1}}}`)
	got, err := Merge(&object.Object{Root: stored}, &object.Object{Root: was}, &object.Object{Root: next})
	if err != nil {
		t.Fatal(err)
	}
	if !got.Root.Equal(want) {
		t.Errorf("got %s", got.Root.Raw())
	}
}
