// Package e2e tests the built server, installed from the rendered chart, behind
// a real API server. The tests share one installation and run one at a time,
// each in namespaces of its own, so that they can watch its counters.
package e2e
