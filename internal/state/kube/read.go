package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const pageSize = 500

// Get reads an object. It returns nil if there is none, or if its CRD is not installed.
func (c *Client) Get(ctx context.Context, ref object.Ref) (*object.Object, error) {
	// Names come from users' references. One that no object can have must not become a URL.
	if !nameable(ref.Name) || (!kinds.APIOf(ref.Kind).ClusterScoped && !nameable(ref.Namespace)) || !possibleKind(ref.Kind) {
		return nil, nil
	}
	var data []byte
	err := c.inServedVersion(ctx, ref.Kind, func(version string) (err error) {
		data, err = c.Do(ctx, http.MethodGet, Path(ref.Kind, version, ref.Namespace)+"/"+url.PathEscape(ref.Name), nil)
		return err
	})
	switch {
	case errors.Is(err, ErrNotInstalled) || apierrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", ref, err)
	}
	return decode(ref.Kind, data)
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

// Scope narrows a List. The zero Scope is every object in every namespace.
type Scope struct {
	Namespace string
	// Selector is a label selector.
	Selector string
}

// List visits a kind's objects one at a time, page by page, and returns the list's
// resource version. The error wraps ErrNotInstalled if the kind is not served.
func (c *Client) List(ctx context.Context, kind schema.GroupKind, scope Scope, visit func(*object.Object) error) (string, error) {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	if scope.Selector != "" {
		query.Set("labelSelector", scope.Selector)
	}
	for {
		var meta metav1.ListMeta
		err := c.stream(ctx, kind, scope.Namespace, query, func(decoder *json.Decoder) error {
			return readPage(decoder, kind, &meta, visit)
		})
		if err != nil {
			return "", fmt.Errorf("listing %s: %w", kinds.APIOf(kind).Resource, err)
		}
		if meta.Continue == "" {
			return meta.ResourceVersion, nil
		}
		query.Set("continue", meta.Continue)
	}
}

func (c *Client) stream(ctx context.Context, kind schema.GroupKind, namespace string, query url.Values, read func(*json.Decoder) error) error {
	var body io.ReadCloser
	err := c.inServedVersion(ctx, kind, func(version string) (err error) {
		body, err = c.open(ctx, http.MethodGet, Path(kind, version, namespace)+"?"+query.Encode(), nil)
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	return read(json.NewDecoder(body))
}

func readPage(decoder *json.Decoder, kind schema.GroupKind, meta *metav1.ListMeta, visit func(*object.Object) error) error {
	if _, err := decoder.Token(); err != nil {
		return err
	}
	listed := false
	for decoder.More() {
		key, err := decoder.Token()
		switch {
		case err != nil:
		case key == "metadata":
			err = decoder.Decode(meta)
		case key == "items":
			listed, err = true, readItems(decoder, kind, visit)
		default:
			err = decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return err
		}
	}
	// The closing brace shows that the page was not cut short.
	_, err := decoder.Token()
	if err == nil && !listed {
		return errors.New("the reply is not a list")
	}
	return err
}

func readItems(decoder *json.Decoder, kind schema.GroupKind, visit func(*object.Object) error) error {
	if opening, err := decoder.Token(); err != nil || opening == nil {
		return err
	} else if opening != json.Delim('[') {
		return errors.New("the reply is not a list")
	}
	for decoder.More() {
		var item json.RawMessage
		if err := decoder.Decode(&item); err != nil {
			return err
		}
		o, err := decode(kind, item)
		if err == nil {
			err = visit(o)
		}
		if err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

// Watcher receives what a Watch sees.
type Watcher interface {
	// Started is called once the API server has accepted the watch.
	Started()
	// Seen is called for each change, and for each bookmark.
	Seen(watch.EventType, *object.Object)
}

// Watch follows a kind in all namespaces from a resource version. It returns nil
// when the API server ends the watch, which it is asked to do after the timeout.
func (c *Client) Watch(ctx context.Context, kind schema.GroupKind, from string, timeout time.Duration, watcher Watcher) error {
	// The margin catches a connection that has died in silence.
	ctx, cancel := context.WithTimeout(ctx, timeout+30*time.Second)
	defer cancel()
	query := url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "resourceVersion": {from},
		"timeoutSeconds": {strconv.Itoa(int(timeout.Seconds()))},
	}
	return c.stream(ctx, kind, "", query, func(decoder *json.Decoder) error {
		watcher.Started()
		for {
			var event struct {
				Type   watch.EventType `json:"type"`
				Object json.RawMessage `json:"object"`
			}
			if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			if event.Type == watch.Error {
				failure := &apierrors.StatusError{}
				if err := json.Unmarshal(event.Object, &failure.ErrStatus); err != nil {
					return err
				}
				return failure
			}
			o, err := decode(kind, event.Object)
			if err != nil {
				return err
			}
			watcher.Seen(event.Type, o)
		}
	})
}
