package admit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/cmd/bench/internal/fleet"
	"github.com/capz-guard/capz-guard/test/internal/repo"
)

// FrozenRule is the rule that refuses Requests.Denial.
const FrozenRule = "immutable-fields"

// Requests are the benchmark's requests. All that it makes have one UID, which the floor can echo.
type Requests struct {
	// Update is a recorded change to the largest size of the first pool of fleet.Spare.
	Update Request
	// Denial also changes that pool's VM size.
	Denial Request

	recorded admissionv1.AdmissionReview
}

// Load reads the recorded request from the checkout.
func Load() (*Requests, error) {
	root, err := repo.Root()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(root, "pkg", "guard", "testdata", "bench-update.json")
	body, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &Requests{}
	if err := json.Unmarshal(body, &r.recorded); err != nil || r.recorded.Request == nil {
		return nil, errors.Join(fmt.Errorf("%s holds no admission request", path), err)
	}
	r.Update = Request{Body: body, uid: r.recorded.Request.UID}

	old, next := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	if err := errors.Join(old.UnmarshalJSON(r.recorded.Request.OldObject.Raw), next.UnmarshalJSON(r.recorded.Request.Object.Raw)); err != nil {
		return nil, err
	}
	if err := unstructured.SetNestedField(next.Object, "Standard_D8s_v5", "spec", "sku"); err != nil {
		return nil, err
	}
	r.Denial, err = r.build(old, next, false)
	r.Denial.DeniedBy = FrozenRule
	return r, err
}

// Resize raises the largest size of a stored cluster's first pool.
func (r *Requests) Resize(ctx context.Context, c client.Client, cluster fleet.Cluster) (Request, error) {
	old, err := pool(ctx, c, cluster, 0)
	if err != nil {
		return Request{}, err
	}
	path := "/spec/scaling/maxSize"
	if cluster.ASO {
		path = "/spec/resources/0/spec/maxCount"
	}
	return r.replace(ctx, c, old, path, "9")
}

// replace puts a JSON value at a path of a stored object. The new object is the API server's, from a dry run.
func (r *Requests) replace(ctx context.Context, c client.Client, old *unstructured.Unstructured, path, value string) (Request, error) {
	next, patch := old.DeepCopy(), fmt.Appendf(nil, `[{"op": "replace", "path": %q, "value": %s}]`, path, value)
	if err := c.Patch(ctx, next, client.RawPatch(types.JSONPatchType, patch), client.DryRunAll, client.FieldOwner("kubectl-edit")); err != nil {
		return Request{}, err
	}
	return r.build(old, next, false)
}

// Removal deletes one of a stored cluster's System pools. It is denied for the
// last of them, which supposes that the removal of the others has been admitted.
func (r *Requests) Removal(ctx context.Context, c client.Client, cluster fleet.Cluster, index int, dryRun bool) (Request, error) {
	old, err := pool(ctx, c, cluster, index)
	if err != nil {
		return Request{}, err
	}
	request, err := r.build(old, nil, dryRun)
	if index == cluster.SystemPools-1 {
		request.DeniedBy = "system-pool"
	}
	return request, err
}

func pool(ctx context.Context, c client.Client, cluster fleet.Cluster, index int) (*unstructured.Unstructured, error) {
	stored := &unstructured.Unstructured{}
	stored.SetGroupVersionKind(cluster.PoolKind())
	return stored, c.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.PoolName(index)}, stored)
}

// build puts other objects in the recorded request. Without next, it is a DELETE.
func (r *Requests) build(old, next *unstructured.Unstructured, dryRun bool) (Request, error) {
	review := r.recorded.DeepCopy()
	request := review.Request
	resource, _ := meta.UnsafeGuessKindToResource(old.GroupVersionKind())
	request.Kind, request.Resource = metav1.GroupVersionKind(old.GroupVersionKind()), metav1.GroupVersionResource(resource)
	request.RequestKind, request.RequestResource = &request.Kind, &request.Resource
	request.Namespace, request.Name, request.DryRun = old.GetNamespace(), old.GetName(), &dryRun
	request.OldObject = runtime.RawExtension{Object: old}
	if next != nil {
		request.Object = runtime.RawExtension{Object: next}
	} else {
		request.Operation, request.Object = admissionv1.Delete, runtime.RawExtension{}
		request.Options.Raw = []byte(`{"kind":"DeleteOptions","apiVersion":"meta.k8s.io/v1"}`)
	}
	body, err := json.Marshal(review)
	return Request{Body: body, uid: request.UID}, err
}

// Padding is what fills a large request.
type Padding struct {
	open, unit, last string
}

var (
	// Text is one long string.
	Text = Padding{`"`, "text ", `"`}
	// Numbers is a list that, at the largest size, has nearly as many values as the webhook reads.
	Numbers = Padding{"[", "123456,", "0]"}
	// Digits is a list of the most values that fit.
	Digits = Padding{"[", "0,", "0]"}
)

// Padded returns Update or Denial grown to just under size, by the same unknown field in both objects' specs.
func (r Request) Padded(padding Padding, size int) Request {
	const spec, objects, slack = `"spec":{`, 2, 64
	units := ((size-len(r.Body))/objects - slack) / len(padding.unit)
	field := `"padding":` + padding.open + strings.Repeat(padding.unit, units) + padding.last + ","
	r.Body = []byte(strings.ReplaceAll(string(r.Body), spec, spec+field))
	return r
}
