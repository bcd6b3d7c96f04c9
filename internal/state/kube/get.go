package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// Get reads an object. It returns nil if there is none, or if its CRD is not installed.
func (c *Client) Get(ctx context.Context, ref object.Ref) (o *object.Object, err error) {
	// Names come from users' references. One that no object can have must not become a URL.
	if !nameable(ref.Name) || !possibleKind(ref.Kind) {
		return nil, nil
	}
	err = c.withMapping(ctx, ref.Kind, func(mapping *meta.RESTMapping) (err error) {
		if mapping.Scope == meta.RESTScopeRoot || nameable(ref.Namespace) {
			o, err = c.GetIn(ctx, mapping, ref)
		}
		if isMissingObject(err) {
			return nil
		}
		return err
	})
	if err != nil && !errors.Is(err, ErrNotInstalled) {
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return o, nil
}

// GetIn reads an object in a version of the caller's choice. A missing one is an error.
func (c *Client) GetIn(ctx context.Context, mapping *meta.RESTMapping, ref object.Ref) (*object.Object, error) {
	result := c.Request(http.MethodGet, mapping, ref.Namespace).Name(ref.Name).Do(ctx)
	data, err := result.Raw()
	if err != nil {
		return nil, result.Error()
	}
	return decode(ref.Kind, data)
}

// isMissingObject tells the 404 for a missing object, which names it, from that for an unknown URL.
func isMissingObject(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) &&
		status.ErrStatus.Details != nil && status.ErrStatus.Details.Name != ""
}

func nameable(name string) bool { return name != "" && len(content.IsPathSegmentName(name)) == 0 }

func possibleKind(kind schema.GroupKind) bool {
	return len(content.IsDNS1123Label(strings.ToLower(kind.Kind))) == 0 &&
		(kind.Group == "" || len(content.IsDNS1123Subdomain(kind.Group)) == 0)
}

// decode takes the kind as given, since the items of a built-in kind's list do not say it.
func decode(kind schema.GroupKind, data []byte) (*object.Object, error) {
	root, err := object.Parse(data)
	if err == nil && root.Field("metadata").Type() != object.Map {
		err = errors.New("the reply is not a Kubernetes object")
	}
	if err != nil {
		return nil, fmt.Errorf("reading a %s: %w", kind.Kind, err)
	}
	ref := object.Ref{Kind: kind, Namespace: root.Get("metadata.namespace").Text(), Name: root.Get("metadata.name").Text()}
	return &object.Object{Ref: ref, Root: root}, nil
}
