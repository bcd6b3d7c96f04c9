package mutators

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestASOCloudNeedsNoCacheAndRepeatsNoSecret(t *testing.T) {
	const secret = "aHVudGVyMg=="
	mutation, _ := mutateBehindEmptyCache(t, newASOCloud, `
- with: {AzureCluster/demo: {spec.azureEnvironment: AzureChinaCloud}}
  create: Secret/demo-aso-secret
  set:
    metadata.labels: {demo: owned}
    metadata.ownerReferences: [{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureCluster, name: demo}]
    data: {AZURE_CLIENT_SECRET: `+secret+`}`)
	patch, err := json.Marshal(mutation.Patch)
	if err != nil || len(mutation.Patch) != 3 || strings.Contains(string(patch), secret) {
		t.Errorf("got %s, %v; want three keys and nothing of the Secret's own", patch, err)
	}
}
