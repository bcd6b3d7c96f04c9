package process

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/capz-guard/capz-guard/test/internal/stack"
)

// probeTimeout is that of the chart's readiness probe.
const probeTimeout = 3 * time.Second

// Webhook is a running `capz-guard serve`.
type Webhook struct {
	Process

	metricsAddress, probeAddress string
}

// Serve starts the webhook, with flags beside those for its addresses and certificate.
func (r *Runner) Serve(ctx context.Context, binary string, flags ...string) (*Webhook, error) {
	addresses, err := freeAddresses(ctx, 3)
	if err != nil {
		return nil, err
	}
	w := &Webhook{Process: Process{Address: addresses[0], name: "serve"}, metricsAddress: addresses[1], probeAddress: addresses[2]}
	command := []string{
		binary, "serve", "--cert-dir", r.certDir,
		"--webhook-bind-address", w.Address, "--metrics-bind-address", w.metricsAddress, "--health-probe-bind-address", w.probeAddress,
	}
	return w, r.start(ctx, &w.Process, append(command, flags...), w.Ready)
}

// Ready runs the readiness probe once.
func (w *Webhook) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := get(ctx, plainClient, "http://"+w.probeAddress+"/readyz")
	return err
}

// Scrape asks for the metrics compressed, as Prometheus does, and discards them.
func (w *Webhook) Scrape(ctx context.Context) error {
	_, err := get(ctx, gzipClient, "http://"+w.metricsAddress+"/metrics")
	return err
}

// Metrics reads the metrics uncompressed, since a compressor would add most of a megabyte to the heap that they report.
func (w *Webhook) Metrics(ctx context.Context) (stack.Metrics, error) {
	text, err := get(ctx, plainClient, "http://"+w.metricsAddress+"/metrics")
	if err != nil {
		return nil, err
	}
	return stack.ParseMetrics(string(text))
}

// Like the kubelet, these connect anew each time.
var (
	plainClient = &http.Client{Timeout: stack.Patience, Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}
	gzipClient  = &http.Client{Timeout: stack.Patience, Transport: &http.Transport{DisableKeepAlives: true}}
)

func get(ctx context.Context, client *http.Client, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s: %s", url, response.Status, bytes.TrimSpace(body))
	}
	return body, err
}
