package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Store writes clusters to an API server, as JSON text, to leave the CPU to that server.
type Store struct {
	namespaces corev1client.NamespaceInterface
	rest       rest.Interface
}

// NewStore returns a Store that acts as config's user.
func NewStore(config *rest.Config) (*Store, error) {
	config = rest.CopyConfig(config)
	config.WarningHandlerWithContext, config.ContentType = rest.NoWarnings{}, "application/json"
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Store{namespaces: core.Namespaces(), rest: core.RESTClient()}, nil
}

// Add stores a cluster, and its namespace if that is missing.
func (s *Store) Add(ctx context.Context, c Cluster) error {
	_, err := s.namespaces.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Namespace}}, metav1.CreateOptions{})
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating Namespace %s: %w", c.Namespace, err)
	}
	of := subject{Cluster: c, API: c.api()}
	cluster, err := s.create(ctx, of, clusterKind, c.Name, nil)
	if err != nil {
		return err
	}
	for _, kind := range []Kind{of.API.Infrastructure, of.API.ControlPlane} {
		if _, err := s.create(ctx, of, kind, c.Name, cluster); err != nil {
			return err
		}
	}
	for of.Index = range c.Pools {
		machinePool, err := s.create(ctx, of, machinePoolKind, c.PoolName(of.Index), cluster)
		if err != nil {
			return err
		}
		if _, err := s.create(ctx, of, of.API.Pool, c.PoolName(of.Index), machinePool); err != nil {
			return err
		}
	}
	return nil
}

// create stores an object, and then its status if the API server left that out.
func (s *Store) create(ctx context.Context, of subject, kind Kind, name string, owner *object) (*object, error) {
	o, err := of.render(kind, name, owner)
	if err != nil {
		return nil, err
	}
	stored, err := send(ctx, s.rest.Post().AbsPath(kind.path(of.Namespace)), o)
	if err == nil && stored.Status == nil {
		stored.Status = o.Status
		stored, err = send(ctx, s.rest.Put().AbsPath(kind.path(of.Namespace), name, "status"), stored)
	}
	if err != nil {
		return nil, fmt.Errorf("storing %s %s/%s: %w", kind.Kind, of.Namespace, name, err)
	}
	return stored, nil
}

func send(ctx context.Context, request *rest.Request, o *object) (*object, error) {
	body, err := json.Marshal(o)
	if err != nil {
		return nil, err
	}
	result := request.SetHeader("Content-Type", "application/json").Body(body).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ = result.Raw()
	stored := &object{}
	return stored, json.Unmarshal(body, stored)
}

// Remove deletes a cluster and the namespace that it has to itself, doing the controllers' part too.
func (s *Store) Remove(ctx context.Context, c Cluster) error {
	remove := func(kind Kind, name string) error {
		return errors.Join(
			s.rest.Patch(types.MergePatchType).AbsPath(kind.path(c.Namespace), name).Body([]byte(`{"metadata":{"finalizers":null}}`)).Do(ctx).Error(),
			s.rest.Delete().AbsPath(kind.path(c.Namespace), name).Do(ctx).Error())
	}
	var errs []error
	for i := range c.Pools {
		errs = append(errs, remove(machinePoolKind, c.PoolName(i)), remove(c.api().Pool, c.PoolName(i)))
	}
	errs = append(errs, remove(c.api().ControlPlane, c.Name), remove(c.api().Infrastructure, c.Name), remove(clusterKind, c.Name),
		s.namespaces.Delete(ctx, c.Namespace, metav1.DeleteOptions{}))
	namespace, err := s.namespaces.Get(ctx, c.Namespace, metav1.GetOptions{})
	if err == nil {
		namespace.Spec.Finalizers = nil
		_, err = s.namespaces.Finalize(ctx, namespace, metav1.UpdateOptions{})
	}
	return errors.Join(append(errs, err)...)
}

// ListOnce lists every kind at the same time, discards the answers and returns their size.
func (s *Store) ListOnce(ctx context.Context) (int64, error) {
	sizes := make([]int64, len(kinds))
	group, ctx := errgroup.WithContext(ctx)
	for i, kind := range kinds {
		group.Go(func() error {
			body, err := s.rest.Get().AbsPath(kind.path("")).Stream(ctx)
			if err != nil {
				return fmt.Errorf("listing %s: %w", kind.resource(), err)
			}
			defer body.Close()
			sizes[i], err = io.Copy(io.Discard, body)
			return err
		})
	}
	err := group.Wait()
	var total int64
	for _, size := range sizes {
		total += size
	}
	return total, err
}
