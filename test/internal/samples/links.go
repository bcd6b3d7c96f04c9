package samples

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// link is an ownership that Cluster API's controllers would record.
type link struct {
	owner, dependent *unstructured.Unstructured
	// cluster is the value of the cluster-name label; empty for none.
	cluster    string
	controller bool
}

func (objs Objects) links() []link {
	var links []link
	add := func(l link) {
		if l.owner != nil && l.dependent != nil {
			links = append(links, l)
		}
	}
	for _, obj := range objs {
		switch obj.GetKind() {
		case "Cluster":
			for _, ref := range []string{"controlPlaneRef", "infrastructureRef"} {
				add(link{owner: obj, dependent: objs.referredTo(obj, "spec", ref), cluster: obj.GetName()})
			}
			if controlPlane := objs.referredTo(obj, "spec", "controlPlaneRef"); controlPlane != nil {
				add(link{owner: obj, dependent: objs.referredTo(controlPlane, "spec", "machineTemplate", "spec", "infrastructureRef")})
			}
		case "MachinePool", "MachineDeployment":
			name := text(obj, "spec", "clusterName")
			cluster := objs.Find("Cluster", name)
			add(link{owner: cluster, dependent: obj, cluster: name})
			for _, dependent := range []*unstructured.Unstructured{
				objs.referredTo(obj, "spec", "template", "spec", "infrastructureRef"),
				objs.referredTo(obj, "spec", "template", "spec", "bootstrap", "configRef"),
			} {
				if obj.GetKind() == "MachinePool" {
					add(link{owner: obj, dependent: dependent, cluster: name, controller: true})
				} else {
					// A MachineDeployment refers to templates, which belong to the Cluster.
					add(link{owner: cluster, dependent: dependent})
				}
			}
		case "ClusterClass":
			add(link{owner: obj, dependent: objs.referredTo(obj, "spec", "controlPlane", "templateRef")})
			add(link{owner: obj, dependent: objs.referredTo(obj, "spec", "infrastructure", "templateRef")})
			classes, _, _ := unstructured.NestedSlice(obj.Object, "spec", "workers", "machinePools")
			for _, class := range classes {
				fields, _ := class.(map[string]any)
				for _, part := range []string{"bootstrap", "infrastructure"} {
					add(link{owner: obj, dependent: objs.referredTo(&unstructured.Unstructured{Object: fields}, part, "templateRef")})
				}
			}
		}
	}
	return links
}

func (l link) apply(meta *metav1.ObjectMeta) {
	if l.cluster != "" {
		metav1.SetMetaDataLabel(meta, clusterv1.ClusterNameLabel, l.cluster)
	}
	ref := metav1.NewControllerRef(l.owner, l.owner.GroupVersionKind())
	if !l.controller {
		ref.Controller, ref.BlockOwnerDeletion = nil, nil
	}
	if !slices.ContainsFunc(meta.OwnerReferences, func(r metav1.OwnerReference) bool { return r.UID == ref.UID }) {
		meta.OwnerReferences = append(meta.OwnerReferences, *ref)
	}
}

// referredTo returns the object that the reference at path names, or nil.
func (objs Objects) referredTo(obj *unstructured.Unstructured, path ...string) *unstructured.Unstructured {
	ref, _, _ := unstructured.NestedStringMap(obj.Object, path...)
	return objs.Find(ref["kind"], ref["name"])
}

func text(obj *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(obj.Object, path...)
	return value
}
