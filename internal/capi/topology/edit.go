package topology

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// EditedPath returns the smallest field that holds all that an edit of a Cluster,
// ClusterClass or template changes for a part. Old is nil if the object is new.
func EditedPath(old, next *object.Object, part Part) string {
	before, after := old.Get("spec"), next.Get("spec")
	if next.Kind != kinds.Cluster {
		return differing("spec", before, after)
	}
	if entry := (model.Cluster{Object: next}).TopologyPool(part.Entry); part.Entry != "" {
		was := model.Cluster{Object: old}.TopologyPool(part.Entry)
		for _, field := range model.FieldOf(next, model.TopologyPoolsPath).Each() {
			if field.Equal(entry) && !was.Equal(entry) {
				return differing(field.Path(), was, entry)
			}
		}
		if !entry.Exists() {
			return model.TopologyPoolsPath
		}
	}
	before, after = before.Field("topology"), after.Field("topology")
	switch changed := slices.DeleteFunc(before.AppendChanged(nil, after), func(name string) bool { return name == "workers" }); {
	case old == nil || len(changed) > 1:
		return "spec.topology"
	case len(changed) == 1:
		return differing("spec.topology."+changed[0], before.Field(changed[0]), after.Field(changed[0]))
	case !old.Get("spec.clusterNetwork").Equal(next.Get("spec.clusterNetwork")):
		return "spec.clusterNetwork"
	case !before.Equal(after):
		return model.TopologyPoolsPath
	}
	return "metadata"
}

// differing descends from a path for as long as the two values differ in one place only.
func differing(path string, a, b object.Value) string {
	if a.Type() == object.Map && b.Type() == object.Map {
		if changed := a.AppendChanged(nil, b); len(changed) == 1 && !strings.ContainsAny(changed[0], "./[] ") {
			return differing(path+"."+changed[0], a.Field(changed[0]), b.Field(changed[0]))
		}
	}
	if a.Type() != object.List || b.Type() != object.List || a.Len() > b.Len() {
		return path
	}
	at := -1
	for i, item := range b.Items() {
		if !item.Equal(a.Index(i)) {
			if at >= 0 {
				return path
			}
			at = i
		}
	}
	if at < 0 {
		return path
	}
	return differing(path+"["+strconv.Itoa(at)+"]", a.Index(at), b.Index(at))
}

// Consequence is a write that the topology controller would make because of an edit.
type Consequence struct {
	Operation admissionv1.Operation
	// Object is in the first of the Clusters.
	Object object.Ref
	// Clusters are those in which the same fault arises. It is empty if the edit is of the one Cluster itself.
	Clusters []object.Ref
}

var verbs = map[admissionv1.Operation]string{admissionv1.Create: "create", admissionv1.Update: "change", admissionv1.Delete: "delete"}

// Describe words a finding about the write for the author of the edit.
func (c Consequence) Describe(path, problem string) string {
	text := fmt.Sprintf("Cluster API would %s %s", verbs[c.Operation], c.Object)
	if c.Operation != admissionv1.Delete {
		text += " (" + path + ")"
	}
	text += ": " + problem
	if len(c.Clusters) == 0 {
		return text
	}
	return "in " + ListClusters(c.Clusters) + ", " + text
}

// ListClusters says how many Clusters there are, and names the first few.
func ListClusters(clusters []object.Ref) string {
	const few = 3
	var names []string
	for _, ref := range clusters[:min(few, len(clusters))] {
		names = append(names, object.Quote(ref.Namespace+"/"+ref.Name))
	}
	switch list := strings.Join(names, ", "); {
	case len(clusters) == 1:
		return "cluster " + list
	case len(clusters) <= few:
		return fmt.Sprintf("%d clusters (%s)", len(clusters), list)
	default:
		return fmt.Sprintf("%d clusters (%s and %d more)", len(clusters), list, len(clusters)-few)
	}
}

// NotJudged words the warning about an edit whose outcome is unknown.
func NotJudged(clusters []object.Ref, reason string) (problem, remedy string) {
	const remedyText = "check the outcome by other means; a write of Cluster API's that breaks a rule will still be refused"
	if len(clusters) == 0 {
		return "not judged: " + reason, remedyText
	}
	return "not judged for " + ListClusters(clusters) + ": " + reason, remedyText
}
