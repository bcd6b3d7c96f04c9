package model

// Labels and annotations of other projects. A test holds them to Cluster API's
// constants; importing those here would link all of its types into the server.
const (
	ClusterNameLabel   = "cluster.x-k8s.io/cluster-name"
	TopologyOwnedLabel = "topology.cluster.x-k8s.io/owned"
	TopologyPoolLabel  = "topology.cluster.x-k8s.io/pool-name"
	VeleroRestoreLabel = "velero.io/restore-name"

	PausedAnnotation            = "cluster.x-k8s.io/paused"
	ReplicasManagedByAnnotation = "cluster.x-k8s.io/replicas-managed-by"
	TopologyDryRunAnnotation    = "topology.cluster.x-k8s.io/dry-run"
	DeleteForMoveAnnotation     = "clusterctl.cluster.x-k8s.io/delete-for-move"

	ReconcilePolicyAnnotation = "serviceoperator.azure.com/reconcile-policy"
)

func labelPath(key string) string      { return "metadata.labels[" + key + "]" }
func annotationPath(key string) string { return "metadata.annotations[" + key + "]" }
