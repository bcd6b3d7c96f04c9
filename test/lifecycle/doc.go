// Package lifecycle tests that clusters are created, changed, moved, restored
// and torn down with the webhook installed, beside Cluster API's controllers,
// clusterctl, kube-controller-manager and Flux's library.
package lifecycle
