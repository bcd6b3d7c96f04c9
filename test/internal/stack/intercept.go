package stack

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Interceptor sees each request that passes a ByRequest Service, concurrently.
// It calls call.Forward, and may block before or after that to hold the request
// or the reply. Unless it has forwarded the call and returns true, the API
// server's connection is cut. ctx ends when the API server gives up.
type Interceptor func(ctx context.Context, call *Call) (deliver bool)

// Call is one admission request on its way to a replica.
type Call struct {
	// Route is /validate or /mutate.
	Route string
	// Request is for reading; the replica gets the original bytes.
	Request *admissionv1.AdmissionRequest
	// Replica is where Forward sends it, and may be changed. It is nil if none is ready.
	Replica *Replica

	service     *Service
	uri         string
	body, reply []byte
	code        int
}

// Intercept replaces the Service's Interceptor; nil removes it. It panics unless the Balance is ByRequest.
func (s *Service) Intercept(interceptor Interceptor) {
	if s.transport == nil {
		panic("only a ByRequest Service sees requests")
	}
	s.intercept.Store(&interceptor)
}

// Forward sends the request to the replica, and returns its answer.
func (c *Call) Forward(ctx context.Context) (*admissionv1.AdmissionResponse, error) {
	if err := c.send(ctx); err != nil {
		return nil, err
	}
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(c.reply, &review); err != nil || review.Response == nil {
		return nil, fmt.Errorf("the replica answered %d: %s", c.code, c.reply)
	}
	return review.Response, nil
}

// Admit stands in for Forward, and admits the request without asking a replica.
func (c *Call) Admit() (err error) {
	c.reply, err = json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "AdmissionReview"},
		Response: &admissionv1.AdmissionResponse{UID: c.Request.UID, Allowed: true},
	})
	c.code = http.StatusOK
	return err
}

func (c *Call) send(ctx context.Context) error {
	if c.Replica == nil {
		return errors.New("no replica is ready")
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://"+c.Replica.WebhookAddress+c.uri, bytes.NewReader(c.body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	c.Replica.sent.Add(1)
	response, err := c.service.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if c.reply, err = io.ReadAll(response.Body); err == nil {
		c.code = response.StatusCode
	}
	return err
}

func (s *Service) serveRequests(listener net.Listener) {
	s.transport = &http.Transport{
		MaxIdleConnsPerHost: 64,
		DialTLSContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return (&tls.Dialer{Config: s.stack.TLSConfig()}).DialContext(ctx, network, address)
		},
	}
	server := &http.Server{Handler: http.HandlerFunc(s.relay), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	context.AfterFunc(s.ctx, func() {
		_ = server.Close()
		s.transport.CloseIdleConnections()
	})
	config := &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		secret := s.stack.Certificate()
		pair, err := tls.X509KeyPair(secret.Cert, secret.Key)
		return &pair, err
	}}
	go func() { _ = server.Serve(tls.NewListener(listener, config)) }()
}

func (s *Service) relay(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	call := &Call{Route: r.URL.Path, Replica: s.next(), service: s, uri: r.URL.RequestURI(), body: body}
	if err != nil || !s.dispatch(r.Context(), call) || call.code == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(call.code)
	_, _ = w.Write(call.reply)
}

func (s *Service) dispatch(ctx context.Context, call *Call) (deliver bool) {
	interceptor := s.intercept.Load()
	if interceptor == nil || *interceptor == nil {
		return call.send(ctx) == nil
	}
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(call.body, &review); err != nil || review.Request == nil {
		return false
	}
	call.Request = review.Request
	return (*interceptor)(ctx, call)
}
