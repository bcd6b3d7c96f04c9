package kinds_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capz-guard/capz-guard/pkg/kinds"
)

func TestAPIOf(t *testing.T) {
	for kind, want := range map[schema.GroupKind]string{
		kinds.AzureClusterIdentity:              "azureclusteridentities [v1beta1] false",
		kinds.ClusterClass:                      "clusterclasses [v1beta2 v1beta1] false",
		kinds.ASOPool:                           "azureasomanagedmachinepools [v1beta1 v1alpha1] false",
		kinds.CRD:                               "customresourcedefinitions [v1] true",
		kinds.Namespace:                         "namespaces [v1] true",
		{Group: "example.com", Kind: "Proxy"}:   "proxies [*] false",
		{Group: "example.com", Kind: "Gateway"}: "gateways [*] false",
	} {
		api := kinds.APIOf(kind)
		if got := fmt.Sprint(api.Resource, " ", api.Versions, " ", api.ClusterScoped); got != want {
			t.Errorf("%s: got %s, want %s", kind, got, want)
		}
	}
}

// A reference that has lost its group is resolved by the kind's name alone.
func TestKnownKindsHaveDistinctNames(t *testing.T) {
	known := kinds.Known()
	for i := 1; i < len(known); i++ {
		if known[i-1].Kind >= known[i].Kind {
			t.Errorf("%s is followed by %s", known[i-1], known[i])
		}
	}
}
