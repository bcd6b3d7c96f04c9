package kube

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
)

// ErrNotInstalled means that the API server serves a kind in no version.
var ErrNotInstalled = errors.New("its CRD is not installed")

// Path returns the URL path of a kind's objects in one version, in a namespace or in all.
func Path(kind schema.GroupKind, version, namespace string) string {
	api := kinds.APIOf(kind)
	path := "/apis/" + kind.Group + "/" + version
	if kind.Group == "" {
		path = "/api/" + version
	}
	if namespace != "" && !api.ClusterScoped {
		path += "/namespaces/" + url.PathEscape(namespace)
	}
	return path + "/" + api.Resource
}

// inServedVersion calls try with one version after another until one is served:
// the one that last answered, those that the rules know, and then any other, so
// that an upgrade of a provider never makes its objects seem gone.
func (c *Client) inServedVersion(ctx context.Context, kind schema.GroupKind, try func(version string) error) error {
	tried := []string{"*"}
	firstServed := func(versions ...string) error {
		for _, version := range versions {
			if slices.Contains(tried, version) {
				continue
			}
			tried = append(tried, version)
			err := try(version)
			if notServed(err) {
				continue
			}
			if err == nil || apierrors.IsNotFound(err) {
				c.served.Store(kind, version)
			}
			return err
		}
		return ErrNotInstalled
	}

	var versions []string
	if last, ok := c.served.Load(kind); ok {
		versions = append(versions, last.(string))
	}
	if err := firstServed(append(versions, kinds.APIOf(kind).Versions...)...); !errors.Is(err, ErrNotInstalled) || kind.Group == "" {
		return err
	}
	group, err := Call[metav1.APIGroup](ctx, c, http.MethodGet, "/apis/"+kind.Group, nil)
	if apierrors.IsNotFound(err) {
		return ErrNotInstalled
	} else if err != nil {
		return err
	}
	for _, served := range group.Versions {
		versions = append(versions, served.Version)
	}
	return firstServed(versions...)
}

// notServed tells a 404 for an unknown URL from one for a missing object, which is named.
func notServed(err error) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && status.ErrStatus.Code == http.StatusNotFound &&
		(status.ErrStatus.Details == nil || status.ErrStatus.Details.Name == "")
}
