// Package lifecycle tests that moves, teardowns and restores finish with the
// webhook installed, using the real clusterctl and kube-controller-manager.
package lifecycle
