package samples

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Provision loads, creates and reconciles a sample: a cluster that is up and running.
func Provision(ctx context.Context, c client.Client, sample string, opts Options) (Objects, error) {
	objs, err := Load(sample, opts)
	if err != nil {
		return nil, err
	}
	if err := objs.Create(ctx, c); err != nil {
		return nil, err
	}
	return objs, objs.Reconcile(ctx, c)
}

// Create stores the objects in order, and their namespace if it is missing. An
// unknown field is an error. Each object is updated with the server's answer.
func (objs Objects) Create(ctx context.Context, c client.Client) error {
	var ensured string
	for _, obj := range objs {
		if name := obj.GetNamespace(); name != ensured {
			err := c.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
			if client.IgnoreAlreadyExists(err) != nil {
				return fmt.Errorf("creating Namespace %s: %w", name, err)
			}
			ensured = name
		}
		if err := c.Create(ctx, obj, client.FieldValidation(metav1.FieldValidationStrict)); err != nil {
			return fmt.Errorf("creating %s %s: %w", obj.GetKind(), obj.GetName(), err)
		}
	}
	return nil
}

// RemoveFinalizers does what an object's controller does when it has finished
// cleaning up. An object that is gone already is no error.
func RemoveFinalizers(ctx context.Context, c client.Client, obj client.Object) error {
	patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
	return client.IgnoreNotFound(c.Patch(ctx, obj, patch))
}
