package topology

import (
	"testing"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

func TestAnnotationsAreClusterAPIs(t *testing.T) {
	for ours, theirs := range map[string]string{
		clonedFromNameAnnotation:     clusterv1.TemplateClonedFromNameAnnotation,
		clonedFromKindAnnotation:     clusterv1.TemplateClonedFromGroupKindAnnotation,
		deferUpgradeAnnotation:       clusterv1.ClusterTopologyDeferUpgradeAnnotation,
		holdUpgradesAnnotation:       clusterv1.ClusterTopologyHoldUpgradeSequenceAnnotation,
		upgradeConcurrencyAnnotation: clusterv1.ClusterTopologyUpgradeConcurrencyAnnotation,
	} {
		if ours != theirs {
			t.Errorf("%s is %s upstream", ours, theirs)
		}
	}
}
