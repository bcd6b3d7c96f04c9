package controlplane

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/tools"
)

const controllerManager = "kube-controller-manager"

// startControllerManager returns once the garbage collector is seen to work.
func (cp *ControlPlane) startControllerManager(ctx context.Context) error {
	program, err := tools.Path(ctx, controllerManager)
	if err != nil {
		return err
	}
	process, err := cp.Sandbox.Start(controllerManager, program,
		"--kubeconfig="+cp.Kubeconfig,
		"--controllers=garbage-collector-controller,namespace-controller",
		// Each controller acts under its own ServiceAccount, as in a real cluster.
		"--use-service-account-credentials",
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		<-process.Done()
		cancel()
	}()

	orphan := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace:       corev1.NamespaceDefault,
		Name:            "garbage",
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "ConfigMap", Name: "gone", UID: uuid.NewUUID()}},
	}}
	if err = cp.Client.Create(ctx, orphan); err == nil {
		err = await(ctx, "the garbage collector", func(ctx context.Context) error {
			err := cp.Client.Get(ctx, client.ObjectKeyFromObject(orphan), orphan)
			if apierrors.IsNotFound(err) {
				return nil
			}
			return errors.Join(errors.New("an orphan has not been collected"), err)
		})
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, cp.Sandbox.Tail(controllerManager))
	}
	return nil
}
