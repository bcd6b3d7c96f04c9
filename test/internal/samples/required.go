package samples

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// fillRequired sets the fields that a CRD requires and CAPZ's samples leave
// out, since no provider's defaulting webhook runs here.
func fillRequired(obj *unstructured.Unstructured, opts Options) error {
	setDefault := func(value string, path ...string) error {
		if text(obj, path...) != "" {
			return nil
		}
		return unstructured.SetNestedField(obj.Object, value, path...)
	}
	switch obj.GetKind() {
	case "AzureManagedControlPlaneTemplate":
		return setDefault(opts.Name, "spec", "template", "spec", "resourceGroupName")
	case "MachineDeployment":
		return errors.Join(
			setDefault(opts.Name, "spec", "selector", "matchLabels", clusterv1.ClusterNameLabel),
			setDefault(opts.Name, "spec", "template", "metadata", "labels", clusterv1.ClusterNameLabel),
		)
	}
	return nil
}
