package certs

import "github.com/prometheus/client_golang/prometheus"

var expiry = prometheus.NewDesc(
	"capz_guard_certificate_expiry_timestamp_seconds",
	"When the certificate being served expires, in seconds since the Unix epoch.",
	nil, nil,
)

// Describe implements prometheus.Collector.
func (p *Pair) Describe(descs chan<- *prometheus.Desc) {
	descs <- expiry
}

// Collect implements prometheus.Collector. It reports the certificate in
// service, which is not the one on disk while that one is unusable.
func (p *Pair) Collect(metrics chan<- prometheus.Metric) {
	if cert := p.current.Load(); cert != nil {
		metrics <- prometheus.MustNewConstMetric(expiry, prometheus.GaugeValue, float64(cert.Leaf.NotAfter.Unix()))
	}
}
