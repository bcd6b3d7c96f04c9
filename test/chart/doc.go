// Package chart tests the Helm chart with the real Helm and a real API server.
package chart
