// Package monitoring tests the chart's alerts and dashboard with promtool and a real Prometheus.
package monitoring
