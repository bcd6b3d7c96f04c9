package neighbours

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/certs/issue"
	"github.com/capz-guard/capz-guard/test/internal/controlplane"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

const clusterAPIProcess = "cluster-api"

var (
	// servedResources are those whose webhooks cmd/clusterapi serves.
	servedResources = []string{"clusters", "clusterclasses", "machinepools"}
	// watchedCRDs are those that the controllers read, and that a control plane lacks.
	watchedCRDs = []string{"cluster.x-k8s.io_machinesets", "cluster.x-k8s.io_machinehealthchecks", "runtime.cluster.x-k8s.io_extensionconfigs"}
)

// installation is Cluster API's manifests, and where its webhooks are served.
type installation struct {
	cp *controlplane.ControlPlane
	// config is the folder core/config of Cluster API's module.
	config   string
	url      string
	caBundle []byte
}

// startClusterAPI returns the controllers' kubeconfig, once they reconcile.
func startClusterAPI(ctx context.Context, cp *controlplane.ControlPlane) ([]byte, error) {
	program, err := stack.Build(ctx, "test/cmd/clusterapi")
	if err != nil {
		return nil, err
	}
	module, err := controlplane.ModuleDir("sigs.k8s.io/cluster-api")
	if err != nil {
		return nil, err
	}
	kubeconfig, err := addClusterAPIUser(ctx, cp)
	if err != nil {
		return nil, err
	}
	address, release, err := stack.ClaimPort()
	if err != nil {
		return nil, err
	}
	defer release()
	host, port, _ := net.SplitHostPort(address) // The address is well formed.
	secret, err := issue.Serving(host)
	if err != nil {
		return nil, err
	}
	in := installation{cp: cp, config: filepath.Join(module, "core", "config"), url: "https://" + address, caBundle: secret.CA}
	if err := errors.Join(
		os.WriteFile(filepath.Join(cp.Sandbox.Dir, "tls.crt"), secret.Cert, 0o600),
		os.WriteFile(filepath.Join(cp.Sandbox.Dir, "tls.key"), secret.Key, 0o600),
		in.installCRDs(ctx),
		in.registerWebhooks(ctx),
	); err != nil {
		return nil, err
	}
	if _, err := cp.Sandbox.Start(clusterAPIProcess, program, "--kubeconfig="+kubeconfig, "--webhook-port="+port, "--webhook-cert-dir="+cp.Sandbox.Dir); err != nil {
		return nil, err
	}
	if err := awaitReconciling(ctx, cp); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, cp.Sandbox.Tail(clusterAPIProcess))
	}
	return os.ReadFile(kubeconfig)
}

// addClusterAPIUser returns the path of a kubeconfig for the user ClusterAPI, who may do anything.
func addClusterAPIUser(ctx context.Context, cp *controlplane.ControlPlane) (string, error) {
	const namespace, name = "capi-system", "capi-manager"
	for _, obj := range []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}},
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: ClusterAPI}},
		},
	} {
		if err := cp.Client.Create(ctx, obj); err != nil {
			return "", err
		}
	}
	return cp.ServiceAccountKubeconfig(ctx, namespace, name)
}

// installCRDs adds the missing CRDs, and serves v1beta1 too where a webhook converts it.
func (in installation) installCRDs(ctx context.Context) error {
	for _, file := range watchedCRDs {
		def, err := controlplane.ReadCRD(filepath.Join(in.config, "crd", "bases", file+".yaml"))
		if err != nil {
			return err
		}
		def.Spec.Versions = slices.DeleteFunc(def.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })
		if err := in.cp.Client.Create(ctx, def); err != nil {
			return err
		}
	}
	for _, resource := range servedResources {
		def, err := controlplane.ReadCRD(filepath.Join(in.config, "crd", "bases", "cluster.x-k8s.io_"+resource+".yaml"))
		if err != nil {
			return err
		}
		before := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: *def.ObjectMeta.DeepCopy()}
		def.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
			Strategy: apiextensionsv1.WebhookConverter,
			Webhook: &apiextensionsv1.WebhookConversion{
				ConversionReviewVersions: []string{"v1"},
				ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: new(in.url + "/convert"), CABundle: in.caBundle},
			},
		}
		if err := in.cp.Client.Patch(ctx, def, client.MergeFrom(before)); err != nil {
			return err
		}
	}
	return nil
}

// registerWebhooks creates Cluster API's own entries for servedResources, changing only their clientConfig.
func (in installation) registerWebhooks(ctx context.Context) error {
	file, err := os.Open(filepath.Join(in.config, "webhook", "manifests.yaml"))
	if err != nil {
		return err
	}
	defer file.Close()
	for documents := yaml.NewYAMLToJSONDecoder(file); ; {
		// A validating entry has no field that a mutating one lacks.
		var configuration registrationv1.MutatingWebhookConfiguration
		if err := documents.Decode(&configuration); errors.Is(err, io.EOF) {
			return stack.AwaitWebhookConfigurations(ctx, in.cp)
		} else if err != nil {
			return err
		}
		configuration.Name = "capi-" + configuration.Name
		configuration.Webhooks = slices.DeleteFunc(configuration.Webhooks, func(entry registrationv1.MutatingWebhook) bool {
			return !slices.Contains(servedResources, entry.Rules[0].Resources[0])
		})
		for i, entry := range configuration.Webhooks {
			configuration.Webhooks[i].ClientConfig = registrationv1.WebhookClientConfig{URL: new(in.url + *entry.ClientConfig.Service.Path), CABundle: in.caBundle}
			// The default of 10 seconds is too short for a busy machine.
			configuration.Webhooks[i].TimeoutSeconds = new(int32(30))
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&configuration)
		if err != nil {
			return err
		}
		if err := in.cp.Client.Create(ctx, &unstructured.Unstructured{Object: fields}); err != nil {
			return err
		}
	}
}

// awaitReconciling has a Cluster admitted and given its finalizer, and deletes it.
func awaitReconciling(ctx context.Context, cp *controlplane.ControlPlane) error {
	probe := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: "capi-system", Name: "probe"},
		Spec: clusterv1.ClusterSpec{
			InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: capzGroup, Kind: "AzureCluster", Name: "probe"},
		},
	}
	if err := Await(ctx, "the webhooks", func(ctx context.Context) error { return cp.Client.Create(ctx, probe) }); err != nil {
		return err
	}
	if err := Await(ctx, "the controllers", func(ctx context.Context) error {
		if err := cp.Client.Get(ctx, client.ObjectKeyFromObject(probe), probe); err != nil || len(probe.Finalizers) > 0 {
			return err
		}
		return errors.New("a Cluster has no finalizer")
	}); err != nil {
		return err
	}
	if err := cp.Client.Delete(ctx, probe); err != nil {
		return err
	}
	return awaitGone(ctx, cp.Client, probe)
}
