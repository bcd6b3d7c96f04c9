package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capz-guard/capz-guard/pkg/object"
)

// Watched is the object of a watch event. Of its metadata, only the resource version is set.
type Watched struct {
	metav1.PartialObjectMetadata
	Object *object.Object
}

// Watch follows a kind in all namespaces. A watch that ends in any other way than at
// options.TimeoutSeconds is broken: it calls broken with the cause, and ends with
// the status 410, on which a Reflector lists again.
func (c *Client) Watch(ctx context.Context, kind schema.GroupKind, options metav1.ListOptions, broken func(error)) (watch.Interface, error) {
	options.Watch = true
	// The margins allow for a fast clock on the API server, and end a connection that has died in silence.
	due := time.Now().Add(time.Duration(*options.TimeoutSeconds)*time.Second - time.Second)
	ctx, cancel := context.WithDeadline(ctx, due.Add(30*time.Second))
	body, err := c.open(ctx, kind, Scope{}, options)
	if err != nil {
		cancel()
		return nil, err
	}
	events := &eventDecoder{kind: kind, stream: json.NewDecoder(body), due: due, close: func() { cancel(); _ = body.Close() }}
	events.broken = func(err error) {
		// The API server ends a kind's watches when its CRD changes, and an upgrade changes many CRDs.
		c.mappings.Clear()
		broken(err)
	}
	return watch.NewStreamWatcher(events, apierrors.NewClientErrorReporter(http.StatusGone, http.MethodGet, "")), nil
}

// eventDecoder implements watch.Decoder.
type eventDecoder struct {
	kind   schema.GroupKind
	stream *json.Decoder
	due    time.Time
	broken func(error)
	close  func()
}

func (d *eventDecoder) Close() { d.close() }

func (d *eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
	event, o, err := d.next()
	switch {
	case err == nil:
		watched := &Watched{Object: o}
		watched.ResourceVersion = o.Get("metadata.resourceVersion").Text()
		return event, watched, nil
	case errors.Is(err, io.EOF) && time.Now().After(d.due):
		return "", nil, io.EOF
	}
	d.broken(fmt.Errorf("the watch ended early: %w", err))
	// The cause is left out, since a StreamWatcher takes a lost connection for a clean end.
	return "", nil, errors.New("the watch is broken")
}

func (d *eventDecoder) next() (watch.EventType, *object.Object, error) {
	var event metav1.WatchEvent
	if err := d.stream.Decode(&event); err != nil {
		return "", nil, err
	}
	if watch.EventType(event.Type) == watch.Error {
		failure := &apierrors.StatusError{}
		return "", nil, errors.Join(json.Unmarshal(event.Object.Raw, &failure.ErrStatus), failure)
	}
	o, err := decode(d.kind, event.Object.Raw)
	return watch.EventType(event.Type), o, err
}
