package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

const writers = 16

// record names the ConfigMap that says which fleet has been loaded.
var record = client.ObjectKey{Namespace: corev1.NamespaceDefault, Name: "fleet"}

// Load fills an empty control plane, on which no webhook may be registered.
func Load(ctx context.Context, cp *controlplane.ControlPlane, shape Shape) error {
	store, err := NewStore(cp.Config)
	if err != nil {
		return err
	}
	if shape.OneClass {
		if err := addClass(ctx, cp.Client); err != nil {
			return err
		}
	}
	// The clusters that fleets are compared by are stored the same way in each.
	clusters := shape.List()
	if err := store.addAll(ctx, clusters[:Small.Clusters]); err != nil {
		return err
	}
	if others := clusters[Small.Clusters:]; len(others) > 0 {
		if err := store.withStatusInline(ctx, cp.Client, func() error { return store.addAll(ctx, others) }); err != nil {
			return err
		}
	}
	if err := stack.Await(ctx, "the fleet to be listed", func(ctx context.Context) error {
		_, err := store.ListOnce(ctx)
		return err
	}); err != nil {
		return err
	}
	text, err := json.Marshal(shape)
	if err != nil {
		return err
	}
	return cp.Client.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: record.Namespace, Name: record.Name}, Data: map[string]string{"shape": string(text)},
	})
}

// Loaded returns the shape that Load gave a control plane.
func Loaded(ctx context.Context, c client.Client) (shape Shape, err error) {
	var configMap corev1.ConfigMap
	if err := c.Get(ctx, record, &configMap); err != nil {
		return shape, fmt.Errorf("finding which fleet was loaded: %w", err)
	}
	err = json.Unmarshal([]byte(configMap.Data["shape"]), &shape)
	return shape, err
}

func (s *Store) addAll(ctx context.Context, clusters []Cluster) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for _, cluster := range clusters {
		group.Go(func() error { return s.Add(ctx, cluster) })
	}
	return group.Wait()
}

// withStatusInline takes the subresources off the CRDs while load runs. One
// write then stores an object with its status, which halves the work.
func (s *Store) withStatusInline(ctx context.Context, c client.Client, load func() error) error {
	originals := map[string][]apiextensionsv1.CustomResourceDefinitionVersion{}
	if err := s.redefine(ctx, c, func(def *apiextensionsv1.CustomResourceDefinition) {
		originals[def.Name] = slices.Clone(def.Spec.Versions)
		for i := range def.Spec.Versions {
			def.Spec.Versions[i].Subresources = nil
		}
	}); err != nil {
		return err
	}
	if err := load(); err != nil {
		return err
	}
	return s.redefine(ctx, c, func(def *apiextensionsv1.CustomResourceDefinition) { def.Spec.Versions = originals[def.Name] })
}

// redefine edits each CRD, and waits until its status is served or not, as edited. Spare and Sole must be stored.
func (s *Store) redefine(ctx context.Context, c client.Client, edit func(*apiextensionsv1.CustomResourceDefinition)) error {
	examples := map[Kind]string{
		clusterKind: Spare.Name, machinePoolKind: Spare.PoolName(0),
		classic.Infrastructure: Spare.Name, classic.ControlPlane: Spare.Name, classic.Pool: Spare.PoolName(0),
		aso.Infrastructure: Sole.Name, aso.ControlPlane: Sole.Name, aso.Pool: Sole.PoolName(0),
	}
	for _, kind := range kinds {
		def := &apiextensionsv1.CustomResourceDefinition{}
		if err := c.Get(ctx, client.ObjectKey{Name: kind.resource() + "." + kind.Group}, def); err != nil {
			return err
		}
		patch := client.MergeFrom(def.DeepCopy())
		edit(def)
		if err := c.Patch(ctx, def, patch); err != nil {
			return fmt.Errorf("redefining %s: %w", def.Name, err)
		}
		subresources, err := apihelpers.GetSubresourcesForVersion(def, kind.Version)
		if err != nil {
			return err
		}
		want := subresources != nil && subresources.Status != nil
		if err := stack.Await(ctx, "the new definition of "+def.Name, func(ctx context.Context) error {
			err := s.rest.Get().AbsPath(kind.path(Spare.Namespace), examples[kind], "status").Do(ctx).Error()
			if client.IgnoreNotFound(err) == nil && (err == nil) != want {
				return errors.New("the old one is in force")
			}
			return client.IgnoreNotFound(err)
		}); err != nil {
			return err
		}
	}
	return nil
}
