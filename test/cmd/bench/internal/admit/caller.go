// Package admit makes admission requests, sends them as the API server does, and checks every verdict.
package admit

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/types"
)

// defaultTimeout is the API server's for a webhook.
const defaultTimeout = 10 * time.Second

// ErrNoVerdict means that a request was neither admitted nor denied, and would be tried again.
var ErrNoVerdict = errors.New("no verdict")

// Request is an AdmissionReview and its right verdict. The zero verdict is to admit it in silence.
type Request struct {
	Body []byte
	// DeniedBy or WarnedBy is the ID of the rule that must do so.
	DeniedBy, WarnedBy string
	// Saying is text that the denial must hold.
	Saying string
	// Timeout is how long the caller waits, if that is not the API server's default.
	Timeout time.Duration

	uid types.UID
}

// AsWarning returns a denied request as it is judged when its rule is in warn mode.
func (r Request) AsWarning() Request {
	r.DeniedBy, r.WarnedBy = "", r.DeniedBy
	return r
}

// Admitted returns the request as the floor answers it.
func (r Request) Admitted() Request {
	r.DeniedBy, r.WarnedBy = "", ""
	return r
}

// Reply returns the least answer that admits the request.
func (r Request) Reply() string {
	return fmt.Sprintf(`{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%q,"allowed":true}}`, r.uid)
}

func (r Request) check(reply []byte) error {
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(reply, &review); err != nil || review.Response == nil || review.Response.UID != r.uid {
		return fmt.Errorf("the reply is no answer to request %s: %.500s", r.uid, reply)
	}
	response := review.Response
	var right bool
	want := "admitted in silence"
	switch {
	case !response.Allowed && response.Result != nil && response.Result.Code >= http.StatusInternalServerError:
		return fmt.Errorf("%w: %s", ErrNoVerdict, response.Result.Message)
	case r.DeniedBy != "":
		want = strings.TrimSpace("denied by " + r.DeniedBy + " " + r.Saying)
		right = !response.Allowed && response.Result != nil && response.Result.Code == http.StatusForbidden &&
			strings.Contains(response.Result.Message, "["+r.DeniedBy+"]") && strings.Contains(response.Result.Message, r.Saying)
	case r.WarnedBy != "":
		want = "admitted with a warning from " + r.WarnedBy
		right = response.Allowed && strings.Contains(strings.Join(response.Warnings, "\n"), "["+r.WarnedBy+"]")
	default:
		right = response.Allowed && len(response.Warnings) == 0
	}
	if !right {
		return fmt.Errorf("wrong verdict: the request should be %s, but got %.1000s", want, reply)
	}
	return nil
}

// Caller sends one request again and again, over one HTTP/1.1 connection. It is not safe for concurrent use.
type Caller struct {
	request     Request
	url         string
	client      *http.Client
	connections atomic.Int64
	reply       bytes.Buffer
	// right is the last reply that passed, which spares decoding the same again.
	right []byte
}

// NewCaller returns a Caller of the /validate route at an address. It connects at the first Send.
func NewCaller(address string, config *tls.Config, request Request) *Caller {
	timeout := cmp.Or(request.Timeout, defaultTimeout)
	c := &Caller{request: request, url: "https://" + address + "/validate?timeout=" + timeout.String()}
	c.client = &http.Client{Timeout: timeout, Transport: &http.Transport{
		MaxConnsPerHost: 1,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			c.connections.Add(1)
			return (&tls.Dialer{Config: config}).DialContext(ctx, network, address)
		},
	}}
	return c
}

// Send returns an error unless the request gets its right verdict.
func (c *Caller) Send(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(c.request.Body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, */*")
	response, err := c.client.Do(request)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoVerdict, err)
	}
	defer response.Body.Close()
	c.reply.Reset()
	if _, err := c.reply.ReadFrom(response.Body); err != nil {
		return fmt.Errorf("%w: %w", ErrNoVerdict, err)
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%w: %s: %s", ErrNoVerdict, response.Status, bytes.TrimSpace(c.reply.Bytes()))
	}
	if c.right != nil && bytes.Equal(c.reply.Bytes(), c.right) {
		return nil
	}
	if err := c.request.check(c.reply.Bytes()); err != nil {
		return err
	}
	c.right = bytes.Clone(c.reply.Bytes())
	return nil
}

// SendFor sends at least once, and goes on for a time. It returns how many it sent, and fails if it had to reconnect.
func (c *Caller) SendFor(ctx context.Context, duration time.Duration) (sent int, err error) {
	for end := time.Now().Add(duration); sent == 0 || time.Now().Before(end); sent++ {
		if err := c.Send(ctx); err != nil {
			return sent, err
		}
	}
	if n := c.connections.Load(); n != 1 {
		return sent, fmt.Errorf("%s took %d connections, not one", c.url, n)
	}
	return sent, nil
}

// Close drops the connection.
func (c *Caller) Close() {
	c.client.CloseIdleConnections()
}
