package live_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/capz-guard/capz-guard/internal/state/kube/kubetest"
	"github.com/capz-guard/capz-guard/internal/state/live"
	"github.com/capz-guard/capz-guard/pkg/kinds"
	"github.com/capz-guard/capz-guard/pkg/model"
	"github.com/capz-guard/capz-guard/pkg/object"
)

func TestMain(m *testing.M) {
	// One of client-go's error handlers sleeps by the real clock, which is decades ahead of synctest's.
	utilruntime.ErrorHandlers = nil
	m.Run()
}

var byTeam = &model.Index{
	Name: "team", Kinds: []schema.GroupKind{kinds.Cluster},
	Keys: func(o *object.Object) []string { return []string{o.Get("spec.team").Text()} },
}

// apiServer serves Clusters in one namespace. A watch sees only what the test sends it.
type apiServer struct {
	events chan string

	mu sync.Mutex
	// code, if set, is the answer to everything.
	code int
	// clusters are written "name=team".
	clusters []string
	// revision is that of a list.
	revision int
	requests []string
}

// The test sends these in place of an event to end a watch cleanly, at once or at its timeout.
const endWatch, timeOutWatch = "end", "timeout"

var discovery = map[string]string{
	"/apis/cluster.x-k8s.io":         `{"name":"cluster.x-k8s.io","versions":[{"groupVersion":"cluster.x-k8s.io/v1beta2","version":"v1beta2"}]}`,
	"/apis/cluster.x-k8s.io/v1beta2": `{"resources":[{"name":"clusters","kind":"Cluster","namespaced":true}]}`,
}

func cluster(written string) string {
	name, team, _ := strings.Cut(written, "=")
	return fmt.Sprintf(`{"metadata":{"namespace":"n","name":%q,"resourceVersion":"8"},"spec":{"team":%q}}`, name, team)
}

func (a *apiServer) set(code int, clusters ...string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.code, a.clusters = code, clusters
}

func (a *apiServer) setRevision(revision int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.revision = revision
}

// asked lets a while pass, and returns the requests that were served since the last call, but for discovery.
func (a *apiServer) asked() string {
	time.Sleep(12 * time.Second)
	a.mu.Lock()
	defer a.mu.Unlock()
	requests := a.requests
	a.requests = nil
	return strings.Join(requests, ", ")
}

func (a *apiServer) serve(w http.ResponseWriter, r *http.Request) {
	name, request := path.Base(r.URL.Path), "list"
	if from := r.URL.Query().Get("resourceVersion"); from != "" {
		request = "watch " + from
	} else if r.URL.Query().Get("limit") == "1" {
		request = "revision"
	} else if name != "clusters" {
		request = "get " + name
	}
	a.mu.Lock()
	code, clusters, revision := a.code, slices.Clone(a.clusters), a.revision
	if code == 0 && discovery[r.URL.Path] == "" {
		a.requests = append(a.requests, request)
	}
	a.mu.Unlock()

	switch at := slices.IndexFunc(clusters, func(c string) bool { return strings.HasPrefix(c, name+"=") }); {
	case code != 0:
		w.WriteHeader(code)
	case discovery[r.URL.Path] != "":
		_, _ = io.WriteString(w, discovery[r.URL.Path])
	case request == "list" || request == "revision":
		for i := range clusters {
			clusters[i] = cluster(clusters[i])
		}
		fmt.Fprintf(w, `{"metadata":{"resourceVersion":"%d"},"items":[%s]}`, revision, strings.Join(clusters, ","))
	case name == "clusters":
		a.watch(w, r)
	case at < 0:
		kubetest.Refuse(w, apierrors.NewNotFound(schema.GroupResource{}, name))
	default:
		_, _ = io.WriteString(w, cluster(clusters[at]))
	}
}

func (a *apiServer) watch(w http.ResponseWriter, r *http.Request) {
	timeout, _ := time.ParseDuration(r.URL.Query().Get("timeoutSeconds") + "s")
	for due := time.Now().Add(timeout); ; {
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
			return
		case event := <-a.events:
			if event == timeOutWatch {
				time.Sleep(time.Until(due))
				a.events <- event
			}
			if event == endWatch || event == timeOutWatch {
				return
			}
			_, _ = io.WriteString(w, event)
		}
	}
}

func (a *apiServer) send(kind, object string) {
	a.events <- fmt.Sprintf(`{"type":%q,"object":%s}`, kind, object)
}

// timeOut returns when the watch has ended at its timeout.
func (a *apiServer) timeOut() {
	a.events <- timeOutWatch
	<-a.events
}

func start(t *testing.T, code int, clusters ...string) (*apiServer, *live.Cache) {
	api := &apiServer{events: make(chan string), code: code, clusters: clusters, revision: 7}
	cache, err := live.NewCache(kubetest.Client(t, api.serve), model.Needs{Indexes: []*model.Index{byTeam}})
	if err != nil {
		t.Fatal(err)
	}
	go cache.Run(t.Context())
	return api, cache
}

// red names the Clusters of the team red.
func red(t *testing.T, view model.View, sweep *model.Sweep) string {
	found, err := view.Find(t.Context(), model.Query{Index: byTeam, Namespace: "n", Key: "red", Sweep: sweep})
	if err != nil {
		return "error"
	}
	var names string
	for _, o := range found {
		names += o.Name
	}
	return names
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestTheCacheFollowsAKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, cache := start(t, http.StatusForbidden)
		check := func(what, requests, names string, synced, stale bool) {
			t.Helper()
			asked := api.asked()
			expect(t, what, fmt.Sprintln(asked, red(t, cache, nil), cache.Synced() == nil, cache.Staleness(kinds.Cluster) > 0),
				fmt.Sprintln(requests, names, synced, stale))
		}
		check("never listed", "", "error", false, true)
		if _, err := cache.Get(t.Context(), object.Ref{Kind: kinds.Cluster, Namespace: "n", Name: "a"}); err == nil {
			t.Error("a kind that was never listed seems empty")
		}

		api.set(http.StatusNotFound)
		check("not installed", "", "", true, false)

		api.set(0, "a=red", "b=red", "c=blue")
		check("installed", "list, watch 7", "ab", true, false)

		api.send("MODIFIED", cluster("c=red"))
		api.send("DELETED", cluster("a=red"))
		api.send("BOOKMARK", `{"metadata":{"resourceVersion":"9"}}`)
		api.setRevision(9)
		api.timeOut()
		check("after events", "revision, watch 9", "bc", true, false)
		api.setRevision(7)
		expect(t, "objects", fmt.Sprint(cache.Store().Count(kinds.Cluster)), "2")

		api.set(0, "d=red")
		api.send("ERROR", `{"kind":"Status","code":410,"reason":"Expired"}`)
		check("after a 410", "list, watch 7", "d", true, false)

		api.set(http.StatusInternalServerError)
		api.events <- endWatch
		check("in an outage", "", "d", true, true)

		api.set(http.StatusNotFound)
		check("uninstalled", "", "", true, false)
	})
}

func TestARestoreLeadsToANewList(t *testing.T) {
	for _, c := range []struct {
		name     string
		revision int
		end      func(*apiServer)
		want     string
	}{
		{"the watch ends early", 5, func(a *apiServer) { a.events <- endWatch }, "list, watch 5"},
		{"the revision has passed ours again", 20, func(a *apiServer) { a.events <- endWatch }, "list, watch 20"},
		{"the watch ends in a 429", 20, func(a *apiServer) { a.send("ERROR", `{"kind":"Status","code":429}`) }, "list, watch 20"},
		{"the watch times out", 5, (*apiServer).timeOut, "revision, list, watch 5"},
		{"the API server is away when the watch times out", 20, func(a *apiServer) {
			a.set(http.StatusTooManyRequests)
			a.timeOut()
			time.Sleep(time.Hour)
			a.set(0, "restored=red")
		}, "list, watch 20"},
	} {
		t.Run(c.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api, cache := start(t, 0, "lost=red")
				api.asked()
				api.set(0, "restored=red")
				api.setRevision(c.revision)
				c.end(api)
				expect(t, "requests", api.asked(), c.want)
				expect(t, "the cache", red(t, cache, nil), "restored")
			})
		})
	}
}

func TestALiveViewReadsEachObjectOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, cache := start(t, 0, "a=red", "b=red", "c=red")
		api.asked()
		sweep := &model.Sweep{Kinds: byTeam.Kinds}

		api.set(0, "a=red", "b=blue", "d=red")
		view := cache.Live()
		expect(t, "those that the cache names", red(t, view, nil), "a")
		expect(t, "requests", api.asked(), "get a, get b, get c")

		api.set(0, "a=blue", "b=red", "c=red", "d=red")
		expect(t, "a sweep adds, but revises nothing", red(t, view, sweep), "ad")
		expect(t, "requests", api.asked(), "list")
		expect(t, "a new view", red(t, cache.Live(), sweep), "bcd")

		api.set(http.StatusInternalServerError)
		view = cache.Live()
		expect(t, "a failed read", red(t, view, nil), "error")
		expect(t, "a failed sweep", red(t, view, sweep), "error")
		api.set(0, "a=red")
		expect(t, "a failure is not remembered", red(t, view, nil), "a")
	})
}

func TestMayOverride(t *testing.T) {
	var asked string
	authorizer := live.Authorizer{Client: kubetest.Client(t, func(w http.ResponseWriter, r *http.Request) {
		var review authorizationv1.SubjectAccessReview
		_ = json.NewDecoder(r.Body).Decode(&review)
		spec, _ := json.Marshal(review.Spec)
		if asked = string(spec); review.Spec.User == "down" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		fmt.Fprintf(w, `{"status":{"allowed":%v}}`, review.Spec.User != "eve")
	})}
	may := func(userInfo string) string {
		allowed, err := authorizer.MayOverride(t.Context(), object.MustParse(userInfo), "n", "system-pool")
		return fmt.Sprint(allowed, err != nil)
	}
	expect(t, "permitted", may(`{"username":"ann","uid":"1","groups":["g"],"extra":{"k":["v"]}}`), "true false")
	expect(t, "the question", asked, `{"resourceAttributes":{"namespace":"n","verb":"use","group":"capz-guard","resource":"overrides","name":"system-pool"},`+
		`"user":"ann","groups":["g"],"extra":{"k":["v"]},"uid":"1"}`)
	expect(t, "not permitted", may(`{"username":"eve"}`), "false false")
	expect(t, "no one", may(`{}`), "false false")
	expect(t, "no answer", may(`{"username":"down"}`), "false true")
}
