package stack

import (
	"context"
	"regexp"
	"sync"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/controlplane"
)

// Client is an uncached client that keeps the warnings that it is sent.
type Client struct {
	client.Client
	warnings warnings
}

// NewClient returns a client that acts as a user in some groups, or as the
// administrator if user is empty. The group system:masters may do anything.
func NewClient(cp *controlplane.ControlPlane, user string, groups ...string) (*Client, error) {
	c := &Client{}
	config := rest.CopyConfig(cp.Config)
	config.WarningHandlerWithContext = &c.warnings
	config.Impersonate = rest.ImpersonationConfig{UserName: user, Groups: groups}
	var err error
	c.Client, err = client.New(config, client.Options{Scheme: cp.Client.Scheme(), Mapper: cp.Client.RESTMapper()})
	return c, err
}

// Warnings returns those sent since the last call, less the API server's own
// about deprecated kinds and the names of finalizers.
func (c *Client) Warnings() []string {
	c.warnings.mu.Lock()
	defer c.warnings.mu.Unlock()
	texts := c.warnings.texts
	c.warnings.texts = nil
	return texts
}

var apiServersOwn = regexp.MustCompile(`^\w[^[]* deprecated|^metadata\.finalizers: `)

type warnings struct {
	mu    sync.Mutex
	texts []string
}

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	if apiServersOwn.MatchString(text) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.texts = append(w.texts, text)
}
