// Package kube talks to the API server in raw JSON. Unlike client-go's dynamic
// client it builds no maps, so a fleet can be read in little memory.
package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/capz-guard/capz-guard/internal/version"
)

// Client is safe for concurrent use. It has no rate limit of its own.
type Client struct {
	http *http.Client
	base string
	// served maps each schema.GroupKind to the version that last answered.
	served sync.Map
}

// New returns a client for an API server.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "capz-guard/" + version.Get()
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{http: client, base: strings.TrimSuffix(base.String(), "/")}, nil
}

// Do sends a request with an optional JSON body, and returns the reply. A PATCH is a
// strategic merge patch. A refusal is an error that package apierrors understands.
func (c *Client) Do(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	reply, err := c.open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Close() }()
	return io.ReadAll(reply)
}

// Call is Do for a typed object, which it sends and replaces with the reply.
func Call[T any](ctx context.Context, c *Client, method, path string, in *T) (*T, error) {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return nil, err
		}
	}
	reply, err := c.Do(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	out := new(T)
	return out, json.Unmarshal(reply, out)
}

// maxThrottled is how often a request is sent again after a 429.
const maxThrottled = 5

func (c *Client) open(ctx context.Context, method, path string, body []byte) (io.ReadCloser, error) {
	for try := 0; ; try++ {
		req, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		req.Header.Set("Accept", "application/json")
		if method == http.MethodPatch {
			req.Header.Set("Content-Type", "application/strategic-merge-patch+json")
		} else if body != nil {
			req.Header.Set("Content-Type", "application/json")
		}
		resp, err := c.http.Do(req)
		if err != nil {
			return nil, err
		}
		if resp.StatusCode/100 == 2 {
			return resp.Body, nil
		}
		err = refusal(resp)
		if resp.StatusCode != http.StatusTooManyRequests || try == maxThrottled {
			return nil, err
		}
		seconds, _ := strconv.Atoi(resp.Header.Get("Retry-After"))
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("%w: %w", ctx.Err(), err)
		case <-time.After(time.Duration(max(seconds, 1)) * time.Second):
		}
	}
}

func refusal(resp *http.Response) error {
	defer func() { _ = resp.Body.Close() }()
	text, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<20))
	var status metav1.Status
	if json.Unmarshal(text, &status) == nil && status.Kind == "Status" {
		return &apierrors.StatusError{ErrStatus: status}
	}
	return apierrors.NewGenericServerResponse(resp.StatusCode, resp.Request.Method, schema.GroupResource{}, "", strings.TrimSpace(string(text)), 0, true)
}
