// Command clusterapi runs those controllers and webhooks of Cluster API that an
// AKS cluster needs, on loopback. Package neighbours starts it for the tests.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1" //nolint:staticcheck // It is deprecated, but users still write it.
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinepool"
	topology "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

const name = "cluster-api"

func main() {
	hooks := webhook.Options{Host: "127.0.0.1"}
	flag.IntVar(&hooks.Port, "webhook-port", 0, "the port of the webhooks")
	flag.StringVar(&hooks.CertDir, "webhook-cert-dir", "", "the folder of tls.crt and tls.key")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	if err := run(ctrl.SetupSignalHandler(), hooks); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, hooks webhook.Options) error {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, clusterv1beta1.AddToScheme, clusterv1.AddToScheme, runtimev1.AddToScheme)
	if err := errors.Join(kinds.AddToScheme(scheme), feature.MutableGates.Set("ClusterTopology=true,MachinePool=true")); err != nil {
		return err
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme:        scheme,
		Cache:         setup.ManagerCacheOptions(scheme, name, "", 10*time.Minute),
		Client:        setup.ManagerClientOptions(),
		Metrics:       server.Options{BindAddress: "0"},
		WebhookServer: webhook.NewServer(hooks),
	})
	if err != nil {
		return err
	}
	if err := register(ctx, mgr); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func register(ctx context.Context, mgr ctrl.Manager) error {
	c, uncached, workers := mgr.GetClient(), mgr.GetAPIReader(), controller.Options{MaxConcurrentReconciles: 10}
	workloads, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: uncached,
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       setup.ClusterCacheClientOptions(name, 20, 30),
	}, workers)
	if err != nil {
		return err
	}
	// A reference has a version in v1beta1 alone. Cluster API's lookup of it is
	// internal, and gives the preferred version for every CRD that the tests install.
	conversion.SetAPIVersionGetter(func(_ context.Context, kind schema.GroupKind) (string, error) {
		mapping, err := mgr.GetRESTMapper().RESTMapping(kind)
		if err != nil {
			return "", err
		}
		return mapping.GroupVersionKind.GroupVersion().String(), nil
	})
	return errors.Join(
		index.AddDefaultIndexes(ctx, mgr),
		(&cluster.Reconciler{Client: c, APIReader: uncached, ClusterCache: workloads, RemoteConnectionGracePeriod: time.Minute}).SetupWithManager(ctx, mgr, workers),
		(&machinepool.Reconciler{Client: c, APIReader: uncached, ClusterCache: workloads}).SetupWithManager(ctx, mgr, workers),
		(&clusterclass.Reconciler{Client: c}).SetupWithManager(ctx, mgr, workers),
		(&topology.Reconciler{Client: c, APIReader: uncached, ClusterCache: workloads}).SetupWithManager(ctx, mgr, workers),
		(&admission.Cluster{Client: c, ClusterCacheReader: workloads}).SetupWebhookWithManager(mgr),
		(&admission.ClusterClass{Client: c}).SetupWebhookWithManager(mgr),
		(&admission.MachinePool{}).SetupWebhookWithManager(mgr),
	)
}
