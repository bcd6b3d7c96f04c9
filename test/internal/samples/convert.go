package samples

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // It is deprecated, but users still write it.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	bootstrap "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/conversion"
	controlplane "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	core "sigs.k8s.io/cluster-api/core/webhooks/conversion"
)

// converters run the code of Cluster API's own conversion webhooks.
var converters = map[string]func(*unstructured.Unstructured) error{
	"Cluster":               converter(core.ConvertClusterV1Beta1ToHub),
	"ClusterClass":          converter(convertClass),
	"MachineDeployment":     converter(core.ConvertMachineDeploymentV1Beta1ToHub),
	"MachinePool":           converter(core.ConvertMachinePoolV1Beta1ToHub),
	"KubeadmConfig":         converter(bootstrap.ConvertKubeadmConfigV1Beta1ToHub),
	"KubeadmConfigTemplate": converter(bootstrap.ConvertKubeadmConfigTemplateV1Beta1ToHub),
	"KubeadmControlPlane":   converter(controlplane.ConvertKubeadmControlPlaneV1Beta1ToHub),
}

// convertClass also points a class at its bootstrap templates as they are converted.
func convertClass(ctx context.Context, from *clusterv1beta1.ClusterClass, to *clusterv1.ClusterClass) error {
	err := core.ConvertClusterClassV1Beta1ToHub(ctx, from, to)
	for i := range to.Spec.Workers.MachinePools {
		ref := &to.Spec.Workers.MachinePools[i].Bootstrap.TemplateRef
		ref.APIVersion = strings.Replace(ref.APIVersion, "/v1beta1", "/v1beta2", 1)
	}
	return err
}

// toV1Beta2 converts an object of Cluster API in place, and leaves a provider's as it is.
func toV1Beta2(obj *unstructured.Unstructured) error {
	gvk := obj.GroupVersionKind()
	if gvk.Version != "v1beta1" || !strings.HasSuffix(gvk.Group, "cluster.x-k8s.io") || strings.HasPrefix(gvk.Group, "infrastructure.") {
		return nil
	}
	convert, ok := converters[gvk.Kind]
	if !ok {
		return errors.New("this kind has no converter")
	}
	if err := convert(obj); err != nil {
		return err
	}
	gvk.Version = "v1beta2"
	obj.SetGroupVersionKind(gvk)
	unstructured.RemoveNestedField(obj.Object, "status")
	return nil
}

func converter[Old, New any](convert func(context.Context, *Old, *New) error) func(*unstructured.Unstructured) error {
	return func(obj *unstructured.Unstructured) error {
		from, to := new(Old), new(New)
		err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(obj.Object, from, true)
		if err != nil {
			return err
		}
		if err := convert(context.Background(), from, to); err != nil {
			return err
		}
		obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(to)
		return err
	}
}
