package kube_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capz-guard/capz-guard/internal/state/kube"
	"github.com/capz-guard/capz-guard/internal/state/kube/kubetest"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/object"
)

const (
	group     = "/apis/cluster.x-k8s.io"
	notServed = "404 404 page not found"
	found     = `200 {"metadata":{"namespace":"n","name":"a"}}`
)

var clusterA = object.Ref{Kind: kinds.Cluster, Namespace: "n", Name: "a"}

// expecting plays an API server that gets exactly these requests: pairs of a URL and "code body".
func expecting(t *testing.T, script ...string) *kube.Client {
	t.Cleanup(func() {
		if len(script) > 0 {
			t.Errorf("%s was never requested", script[0])
		}
	})
	return kubetest.Client(t, func(w http.ResponseWriter, r *http.Request) {
		if len(script) == 0 || script[0] != r.URL.String() {
			t.Errorf("got a request for %s, want %q", r.URL, script)
			w.WriteHeader(http.StatusTeapot)
			return
		}
		codeText, body, _ := strings.Cut(script[1], " ")
		code, _ := strconv.Atoi(codeText)
		script = script[2:]
		w.Header().Set("Retry-After", "2")
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	})
}

func inVersion(version string) string { return group + "/" + version + "/namespaces/n/clusters/a" }

func TestGet(t *testing.T) {
	v2, v1 := inVersion("v1beta2"), inVersion("v1beta1")
	for _, c := range []struct {
		name, want string
		script     []string
	}{
		{"there", "a", []string{v2, found}},
		{"not there", "none", []string{v2, `404 {"kind":"Status","code":404,"reason":"NotFound","details":{"name":"a"}}`}},
		{"in the older version", "a", []string{v2, `404 {"kind":"Status","code":404,"reason":"NotFound","details":{}}`, v1, found}},
		{"in a version that we do not know", "a", []string{v2, notServed, v1, notServed,
			group, `200 {"versions":[{"version":"v1beta2"},{"version":"v9"}]}`, inVersion("v9"), found}},
		{"not installed", "none", []string{v2, notServed, v1, notServed, group, notServed}},
		{"discovery fails", "error", []string{v2, notServed, v1, notServed, group, "503 starting"}},
		{"forbidden", "error", []string{v2, `403 {"kind":"Status","code":403,"reason":"Forbidden"}`}},
		{"cut off", "error", []string{v2, `200 {"metadata":`}},
		{"not an object", "error", []string{v2, `200 "ok"`}},
		{"throttled", "a", []string{v2, "429 wait", v2, found}},
		{"throttled for good", "error", slices.Repeat([]string{v2, "429 wait"}, 6)},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				o, err := expecting(t, c.script...).Get(t.Context(), clusterA)
				got := "none"
				if err != nil {
					got = "error"
				} else if o != nil {
					got = o.Name
				}
				if got != c.want {
					t.Errorf("got %s (%v), want %s", got, err, c.want)
				}
			})
		})
	}
}

func TestTheServedVersionIsRemembered(t *testing.T) {
	v2, v1 := inVersion("v1beta2"), inVersion("v1beta1")
	client := expecting(t, v2, notServed, v1, found, v1, found, v1, notServed, v2, found)
	for range 3 {
		if o, err := client.Get(t.Context(), clusterA); err != nil || o.Ref != clusterA {
			t.Fatalf("got %v, %v", o, err)
		}
	}
}

func TestThrottlingWaitsAsToldButNotPastTheDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		_, err := expecting(t, slices.Repeat([]string{inVersion("v1beta2"), "429 wait"}, 2)...).Get(ctx, clusterA)
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 3*time.Second {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestAnImpossibleReferenceIsNotLookedUp(t *testing.T) {
	client := expecting(t)
	for _, ref := range []object.Ref{
		{Kind: kinds.Cluster, Namespace: "n"},
		{Kind: kinds.Cluster, Name: "a"},
		{Kind: kinds.Cluster, Namespace: "n", Name: "a/status"},
		{Kind: kinds.Cluster, Namespace: "..", Name: "a"},
		{Kind: schema.GroupKind{Group: "a/b?", Kind: "Thing"}, Namespace: "n", Name: "a"},
		{Kind: schema.GroupKind{Group: "example.com", Kind: "a/b"}, Namespace: "n", Name: "a"},
	} {
		if o, err := client.Get(t.Context(), ref); o != nil || err != nil {
			t.Errorf("%#v: got %v, %v", ref, o, err)
		}
	}
}

func TestList(t *testing.T) {
	const (
		first   = group + "/v1beta2/namespaces/n/clusters?labelSelector=a%3Db&limit=500"
		second  = group + "/v1beta2/namespaces/n/clusters?continue=more&labelSelector=a%3Db&limit=500"
		pageOne = `200 {"items":[{"metadata":{"name":"a"}},{"metadata":{"name":"b"}}],"kind":"ClusterList","metadata":{"continue":"more"}}`
		pageTwo = `200 {"metadata":{"resourceVersion":"7"},"items":[{"metadata":{"name":"c"}}]}`
	)
	list := func(script ...string) (string, error) {
		var names string
		version, err := expecting(t, script...).List(t.Context(), kinds.Cluster, kube.Scope{Namespace: "n", Selector: "a=b"}, func(o *object.Object) error {
			names += o.Name
			return nil
		})
		return names + "@" + version, err
	}
	if got, err := list(first, pageOne, second, pageTwo); got != "abc@7" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := list(first, `200 {"metadata":{"resourceVersion":"7"},"items":null}`); got != "@7" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
	broken := []string{`410 {"kind":"Status","code":410,"reason":"Expired"}`, "200 {}", "200 []", "200 null", `200 {"items":{}}`, `200 {"items":[7]}`}
	for end := len("200 "); end < len(pageTwo); end++ {
		broken = append(broken, pageTwo[:end])
	}
	for _, reply := range broken {
		if got, err := list(first, pageOne, second, reply); err == nil {
			t.Errorf("%s was taken for the list %s", reply, got)
		}
	}
}

type seen []string

func (s *seen) Started() { *s = append(*s, "started") }
func (s *seen) Seen(event watch.EventType, o *object.Object) {
	*s = append(*s, string(event)+" "+o.Name)
}

func TestWatch(t *testing.T) {
	const added = `200 {"type":"ADDED","object":{"metadata":{"name":"a"}}}`
	for reply, ended := range map[string]func(error) bool{
		added:               func(err error) bool { return err == nil },
		added + `{"type":"`: func(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) },

		added + `{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}`: apierrors.IsResourceExpired,
	} {
		var got seen
		client := expecting(t, group+"/v1beta2/clusters?allowWatchBookmarks=true&resourceVersion=7&timeoutSeconds=60&watch=true", reply)
		if err := client.Watch(t.Context(), kinds.Cluster, "7", time.Minute, &got); !ended(err) || fmt.Sprint(got) != "[started ADDED a]" {
			t.Errorf("%s: got %v, %v", reply, got, err)
		}
	}
}
