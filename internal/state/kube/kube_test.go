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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	failing   = `500 {"kind":"Status","code":500,"message":"conversion webhook failed"}`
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
		if code == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "2")
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
	})
}

func inVersion(version string) string { return group + "/" + version + "/namespaces/n/clusters/a" }

// storageHashes are the storageVersionHash of Clusters, by the version that stores them.
var storageHashes = map[string]string{"v1beta1": "otYeTgSiY2c=", "v1beta2": "zb/9IXv98ZM="}

// discovery is the script of finding Clusters in some versions, and then the given script.
func discovery(stored string, served []string, then ...string) []string {
	var versions, script []string
	for _, version := range served {
		versions = append(versions, fmt.Sprintf(`{"groupVersion":"cluster.x-k8s.io/%s","version":%[1]q}`, version))
		script = append(script, group+"/"+version,
			fmt.Sprintf(`200 {"resources":[{"name":"clusters","kind":"Cluster","namespaced":true,"storageVersionHash":%q}]}`, storageHashes[stored]))
	}
	return slices.Concat([]string{group, `200 {"name":"cluster.x-k8s.io","versions":[` + strings.Join(versions, ",") + `]}`}, script, then)
}

var both = []string{"v1beta2", "v1beta1"}

// discovered is discovery of Clusters that are stored in v1beta2.
func discovered(then ...string) []string { return discovery("v1beta2", both, then...) }

func TestGet(t *testing.T) {
	v2, v1 := inVersion("v1beta2"), inVersion("v1beta1")
	for _, c := range []struct {
		name, want string
		script     []string
	}{
		{"there", "a", discovered(v2, found)},
		{"not there", "none", discovered(v2, `404 {"kind":"Status","code":404,"status":"Failure","reason":"NotFound","details":{"name":"a"}}`)},
		{"in the older version", "a", discovery("v1beta1", both[1:], v1, found)},
		{"stored in the older version", "a", discovery("v1beta1", both, v1, found)},
		{"not migrated yet", "a", discovered(v2, failing, v1, found)},
		{"unreadable in any version", "error", discovered(v2, failing, v1, failing)},
		{"in a version that we do not know", "a", discovery("v9", []string{"v9"}, inVersion("v9"), found)},
		{"stored in a version that we do not know", "a", discovery("v9", []string{"v9", "v1beta2"}, v2, found)},
		{"not installed", "none", []string{group, notServed}},
		{"not installed beside others of its group", "none", append(discovery("", both[:1])[:3], `200 {"resources":[]}`)},
		{"discovery fails", "error", []string{group, "503 starting"}},
		{"discovery of its version fails", "error", append(discovery("", both[:1])[:3], notServed)},
		{"discovered, but not served", "error", discovered(v2, notServed)},
		{"discovered, but its URL is unknown", "error", discovered(v2, `404 {"kind":"Status","code":404,"status":"Failure","reason":"NotFound","details":{}}`)},
		{"forbidden", "error", discovered(v2, `403 {"kind":"Status","code":403,"reason":"Forbidden"}`)},
		{"cut off", "error", discovered(v2, `200 {"metadata":`)},
		{"not an object", "error", discovered(v2, `200 "ok"`)},
		{"throttled", "a", discovered(v2, "429 wait", v2, found)},
		{"throttled for good", "error", discovered(slices.Repeat([]string{v2, "429 wait"}, 6)...)},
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
	client := expecting(t, slices.Concat(
		discovery("v1beta1", both[1:], v1, found, v1, found),
		[]string{v1, notServed}, discovery("v1beta2", both[:1], v2, found),
		[]string{v2, failing}, discovery("v1beta1", both, v1, found, v1, found))...)
	for range 5 {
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
		_, err := expecting(t, discovered(slices.Repeat([]string{inVersion("v1beta2"), "429 wait"}, 2)...)...).Get(ctx, clusterA)
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != 3*time.Second {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestAnImpossibleReferenceIsNotLookedUp(t *testing.T) {
	// Only discovery can tell whether a kind needs a namespace.
	client := expecting(t, discovered()...)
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
		version, err := expecting(t, discovered(script...)...).List(t.Context(), kinds.Cluster, kube.Scope{Namespace: "n", Selector: "a=b"}, func(o *object.Object) error {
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

func TestWatch(t *testing.T) {
	const added = `200 {"type":"ADDED","object":{"metadata":{"name":"a"}}}`
	// The script ends each watch at once, which is in time only for the shortest timeout.
	for _, c := range []struct {
		reply   string
		timeout int64
		// broken is the cause, or nil if the watch ends cleanly.
		broken func(error) bool
	}{
		{added, 0, nil},
		{added, 60, func(err error) bool { return errors.Is(err, io.EOF) }},
		{added + `{"type":"`, 0, func(err error) bool { return errors.Is(err, io.ErrUnexpectedEOF) }},
		{added + `{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}`, 0, apierrors.IsResourceExpired},
	} {
		url := fmt.Sprintf("%s/v1beta2/clusters?allowWatchBookmarks=true&resourceVersion=7&timeoutSeconds=%d&watch=true", group, c.timeout)
		options := metav1.ListOptions{ResourceVersion: "7", AllowWatchBookmarks: true, TimeoutSeconds: &c.timeout}
		var cause error
		events, err := expecting(t, discovered(url, c.reply)...).Watch(t.Context(), kinds.Cluster, options, func(err error) { cause = err })
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for event := range events.ResultChan() {
			if event.Type == watch.Error {
				got = append(got, fmt.Sprint("gone: ", apierrors.IsGone(apierrors.FromObject(event.Object))))
			} else {
				got = append(got, string(event.Type)+" "+event.Object.(*kube.Watched).Object.Name)
			}
		}
		want, rightCause := "[ADDED a]", cause == nil
		if c.broken != nil {
			want, rightCause = "[ADDED a gone: true]", c.broken(cause)
		}
		if fmt.Sprint(got) != want || !rightCause {
			t.Errorf("%s: got %v, %v", c.reply, got, cause)
		}
	}
}
