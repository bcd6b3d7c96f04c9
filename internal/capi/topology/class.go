// Package topology reads a Cluster's topology and its ClusterClass, in Cluster API v1beta1 and v1beta2.
package topology

import (
	"cmp"
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

// ClassRead declares what ClassOf reads.
var ClassRead = model.Read{Kind: kinds.ClusterClass, OnDemand: true}

// ClassRef names a Cluster's ClusterClass. Its Name is empty if there is none.
func ClassRef(cluster *object.Object) object.Ref {
	topology := cluster.Get("spec.topology")
	return object.Ref{
		Kind:      kinds.ClusterClass,
		Namespace: cmp.Or(topology.Get("classRef.namespace").Text(), topology.Field("classNamespace").Text(), cluster.Namespace),
		Name:      cmp.Or(topology.Get("classRef.name").Text(), topology.Field("class").Text()),
	}
}

// Class is a ClusterClass. Its Object is nil if there is none.
type Class struct{ *object.Object }

// ClassOf returns a Cluster's ClusterClass.
func ClassOf(ctx context.Context, view model.View, cluster model.Cluster) (Class, error) {
	ref := ClassRef(cluster.Object)
	if ref.Name == "" {
		return Class{}, nil
	}
	class, err := view.Get(ctx, ref)
	return Class{class}, err
}

// ControlPlaneTemplate names the template of the control plane. Its Name is empty if there is none.
func (c Class) ControlPlaneTemplate() object.Ref { return c.templateRef(c.Get("spec.controlPlane")) }

// PoolTemplate names the infrastructure template of a class of pools. Its Name is empty if there is none.
func (c Class) PoolTemplate(poolClass string) object.Ref {
	for _, definition := range c.Get("spec.workers.machinePools").Items() {
		if definition.Field("class").Is(poolClass) {
			return c.templateRef(definition.Field("infrastructure").Or(definition.Get("template.infrastructure")))
		}
	}
	return object.Ref{}
}

func (c Class) templateRef(holder object.Value) object.Ref {
	ref := holder.Field("templateRef").Or(holder.Field("ref"))
	if !ref.Exists() {
		return object.Ref{}
	}
	return object.Ref{Kind: object.KindOf(ref), Namespace: c.Namespace, Name: ref.Field("name").Text()}
}

// MadeKind returns the kind of the objects that are made from a template.
func MadeKind(template object.Ref) schema.GroupKind {
	return schema.GroupKind{Group: template.Kind.Group, Kind: strings.TrimSuffix(template.Kind.Kind, "Template")}
}
