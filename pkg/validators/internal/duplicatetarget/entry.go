package duplicatetarget

import (
	"context"
	"strconv"

	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators/internal/aks"
)

// byEntry files parents under the ASO objects that they embed.
var byEntry = &model.Index{
	Name:  "embedded-object",
	Kinds: Parents(),
	Keys: func(o *object.Object) (keys []string) {
		for _, entry := range aks.Entries(o) {
			if ref := aks.EntryRef(entry); named(ref) {
				keys = append(keys, entryKey(ref))
			}
		}
		return keys
	},
}

func named(ref object.Ref) bool { return ref.Name != "" && ref.Kind.Kind != "" }

func entryKey(ref object.Ref) string { return ref.Kind.String() + "/" + ref.Name }

// entries finds the other parents of each object that the subject newly embeds.
func (s *search) entries(ctx context.Context, old *object.Object) error {
	judged := map[object.Ref]bool{}
	for _, entry := range aks.Entries(old) {
		judged[aks.EntryRef(entry)] = true
	}
	for i, entry := range aks.Entries(s.subject) {
		ref := aks.EntryRef(entry)
		if judged[ref] || !named(ref) {
			continue
		}
		judged[ref] = true
		parents, err := s.view.Find(ctx, model.Query{Index: byEntry, Namespace: s.subject.Namespace, Key: entryKey(ref)})
		if err != nil {
			return err
		}
		for _, parent := range parents {
			// A pending conflict counts too: even under a paused Cluster, CAPZ applies one parent's entries over the other's.
			if conflict, err := s.conflictWith(ctx, parent); err != nil {
				return err
			} else if conflict != none {
				s.findings.Add(rule.Denyf("spec.resources["+strconv.Itoa(i)+"].metadata.name",
					"%s is also embedded in %s, so the two overwrite each other and deleting either deletes it", ref, parent.Ref).
					Fix("give it another name, or first remove it from the other").RelatedTo(parent.Ref))
				break
			}
		}
	}
	return nil
}
