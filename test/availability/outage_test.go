package availability

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

const (
	endpoint       = "{spec: {controlPlaneEndpoint: {host: api.example.com, port: 443}}}"
	virtualMachine = "'azure:///subscriptions/s/resourceGroups/MC_A/providers/Microsoft.Compute/virtualMachines/a'"
	providerIDs    = "{spec: {providerIDList: [" + virtualMachine + "]}}"
	machineSpec    = "vmSize: Standard_D4s_v5, osDisk: {osType: Linux}"
	// bookkeeping is what controllers write on every kind.
	bookkeeping = `metadata:
  labels: {cluster.x-k8s.io/cluster-name: aks}
  annotations: {clusterctl.cluster.x-k8s.io/block-move: "true", sigs.k8s.io/cluster-api-provider-azure-last-applied-tags: "{}"}
  ownerReferences: [{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, name: aks, uid: other}]
  finalizers: [example.com/cleanup]`
)

// selfManaged returns the kinds that the AKS samples lack.
func selfManaged(t *testing.T, namespace string) (objs samples.Objects) {
	t.Helper()
	for kind, spec := range map[string]string{
		"AzureCluster":     "{location: westeurope}",
		"AzureMachine":     "{" + machineSpec + "}",
		"AzureMachinePool": "{location: westeurope, template: {" + machineSpec + "}}",
	} {
		obj := &unstructured.Unstructured{}
		must(t, yaml.Unmarshal(fmt.Appendf(nil, "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: %s, metadata: {namespace: %s, name: own}, spec: %s}",
			kind, namespace, spec), obj))
		objs = append(objs, obj)
	}
	must(t, objs.Create(t.Context(), admin))
	return objs
}

// write is a merge patch in YAML, "delete", or a subresource's name and a merge patch in JSON.
type write struct {
	obj *unstructured.Unstructured
	do  string
}

func (w write) String() string {
	return fmt.Sprintf("%s %s: %s", w.obj.GetKind(), w.obj.GetName(), w.do)
}

// send also fails if the write changed nothing, since that would prove nothing.
func (w write) send(ctx context.Context) (err error) {
	before := w.obj.GetResourceVersion()
	switch verb, rest, _ := strings.Cut(w.do, " "); verb {
	case "delete":
		err = admin.Delete(ctx, w.obj)
	case "status", "scale":
		err = admin.SubResource(verb).Patch(ctx, w.obj.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(rest)))
	default:
		err = patch(ctx, w.obj, w.do)
	}
	if err == nil {
		err = admin.Get(ctx, client.ObjectKeyFromObject(w.obj), w.obj)
	}
	if err == nil && w.obj.GetResourceVersion() == before {
		return errors.New("it changed nothing")
	}
	return err
}

func TestWithEveryReplicaDown(t *testing.T) {
	classic, aso, leaving := provision(t, samples.AKS), provision(t, samples.AKSASO), provision(t, samples.AKS)
	namespace := classic[0].GetNamespace()
	own := selfManaged(t, namespace)
	for _, obj := range leaving {
		must(t, admin.Delete(t.Context(), obj))
	}
	s := stack.ForTest(t, cp, stack.Options{Replicas: 2, Values: patient})
	lastPool := write{classic.Find(classicPool, systemPool), "delete"}
	must(t, refused(lastPool.send(t.Context()), "[system-pool]"))
	for _, replica := range s.Replicas() {
		replica.Kill()
	}

	expect := func(t *testing.T, check func(error) error, writes ...write) {
		for _, w := range writes {
			if err := check(w.send(t.Context())); err != nil {
				t.Errorf("%s: %v", w, err)
			}
		}
	}
	admitted := func(err error) error { return err }
	pool, machinePool := classic.Find(classicPool, userPool), classic.Find("MachinePool", userPool)
	controlPlane := classic.Find("AzureManagedControlPlane", clusterName)

	t.Run("guarded changes are refused", func(t *testing.T) {
		expect(t, func(err error) error { return refused(err, failedClosed) },
			lastPool,
			write{lastPool.obj, "{spec: {mode: User}}"},
			write{pool, "{spec: {sku: Standard_D8s_v5}}"},
			write{pool, "{metadata: {annotations: {capz-guard/override: system-pool}}}"},
			write{controlPlane, "{spec: {version: v1.34.1}}"},
			write{machinePool, "delete"},
			write{machinePool, "{spec: {template: {spec: {version: v1.34.1}}}}"},
			write{machinePool, "{spec: {replicas: 0}}"},
			write{machinePool, `scale {"spec": {"replicas": 0}}`},
			write{aso.Find("AzureASOManagedMachinePool", systemPool), "delete"},
			write{aso.Find("AzureASOManagedControlPlane", clusterName), "{spec: {resources: []}}"},
			write{own.Find("AzureCluster", "own"), "{spec: {location: northeurope}}"},
		)
		_, err := samples.Provision(t.Context(), admin, samples.AKS, samples.Options{Name: "new", Namespace: namespace})
		must(t, refused(err, failedClosed))
	})

	t.Run("status is written", func(t *testing.T) {
		expect(t, admitted,
			write{pool, `status {"status": {"replicas": 5}}`},
			write{machinePool, `status {"status": {"replicas": 5}}`},
			write{controlPlane, `status {"status": {"version": "v1.33.3"}}`},
			write{aso.Find("AzureASOManagedMachinePool", systemPool), `status {"status": {"replicas": 5}}`},
			write{classic.Find("Cluster", clusterName), `status {"status": {"phase": "Provisioned"}}`},
		)
	})

	t.Run("pools are scaled", func(t *testing.T) {
		for _, machinePool := range []*unstructured.Unstructured{machinePool, aso.Find("MachinePool", userPool)} {
			expect(t, admitted,
				write{machinePool, "{spec: {replicas: 3}}"},
				write{machinePool, `scale {"spec": {"replicas": 4}}`},
				write{machinePool, "{metadata: {annotations: {cluster.x-k8s.io/replicas-managed-by: aks}}}"},
				write{machinePool, "{spec: {replicas: 0}}"},
				write{machinePool, `scale {"spec": {"replicas": 1}}`},
			)
		}
	})

	t.Run("controllers fill in specs", func(t *testing.T) {
		expect(t, admitted,
			write{machinePool, providerIDs},
			write{pool, providerIDs},
			write{pool, "{spec: {subnetName: nodes}}"},
			write{controlPlane, endpoint},
			write{controlPlane, "{spec: {fleetsMember: {name: aks, managerName: fleet, managerResourceGroup: fleet}}}"},
			write{classic.Find("AzureManagedCluster", clusterName), endpoint},
			write{classic.Find("Cluster", clusterName), endpoint},
			write{aso.Find("AzureASOManagedMachinePool", systemPool), providerIDs},
			write{aso.Find("AzureASOManagedCluster", clusterName), endpoint},
			write{own.Find("AzureCluster", "own"), endpoint},
			write{own.Find("AzureCluster", "own"), `spec:
  networkSpec:
    vnet: {name: a, id: a, tags: {a: b}, cidrBlocks: [10.0.0.0/8]}
    subnets:
    - name: a
      role: node
      id: a
      cidrBlocks: [10.1.0.0/16]
      natGateway: {name: a, id: a}
      securityGroup: {name: a, securityRules: [{name: a, description: a, protocol: Tcp, direction: Inbound}]}
    apiServerLB: {backendPool: {name: a}, frontendIPs: [{name: a, publicIP: {name: a, dnsName: api.example.com}}]}
    nodeOutboundLB: {backendPool: {name: b}}
    controlPlaneOutboundLB: {backendPool: {name: c}}`},
			write{own.Find("AzureMachine", "own"), "{spec: {providerID: " + virtualMachine + ", networkInterfaces: [{subnetName: a}]}}"},
			write{own.Find("AzureMachinePool", "own"), "{spec: {providerID: " + virtualMachine + ", template: {networkInterfaces: [{subnetName: a}]}}}"},
			write{own.Find("AzureMachinePool", "own"), providerIDs},
		)
	})

	t.Run("labels, owners and finalizers change", func(t *testing.T) {
		for _, obj := range slices.Concat(classic, aso, own) {
			expect(t, admitted, write{obj, bookkeeping}, write{obj, "{metadata: {finalizers: null}}"})
		}
	})

	t.Run("terminating objects finish", func(t *testing.T) {
		for _, obj := range leaving {
			must(t, samples.RemoveFinalizers(t.Context(), admin, obj))
			if err := admin.Get(t.Context(), client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
				t.Errorf("%s %s is still there (%v)", obj.GetKind(), obj.GetName(), err)
			}
		}
	})

	t.Run("unrelated objects come and go", func(t *testing.T) {
		for _, obj := range []client.Object{
			&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: clusterName + "-aso-secret"}},
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "unrelated"}},
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "unrelated-"}},
		} {
			must(t, admin.Create(t.Context(), obj))
			must(t, patch(t.Context(), obj, "{metadata: {labels: {a: b}}}"))
			must(t, admin.Delete(t.Context(), obj))
		}
	})

	t.Run("one replica is enough to end it", func(t *testing.T) {
		must(t, s.Replicas()[0].Start(t.Context()))
		await(t, "a verdict", func(ctx context.Context) error { return refused(lastPool.send(ctx), "[system-pool]") })
	})
}
