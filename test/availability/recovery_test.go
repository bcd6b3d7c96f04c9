package availability

import (
	"context"
	"errors"
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/samples"
	"github.com/capz-guard/capz-guard/test/internal/stack"
)

func TestAPIServerRestart(t *testing.T) {
	const clusters = "capz_guard_clusters"
	ctx, lastPool, spare := t.Context(), provision(t, samples.AKS).Find(classicPool, systemPool), sparePool(t)
	s := stack.ForTest(t, cp, stack.Options{Values: patient})
	replica := s.Replicas()[0]
	before, err := replica.Metrics(ctx)
	must(t, err)

	must(t, cp.RestartAPIServer(ctx))
	// Or an outage of the API server would take every replica out of the Service at once.
	must(t, replica.Ready(ctx))
	awaitLog(t, replica, "Cannot follow a kind", 1)

	await(t, "a denial", func(ctx context.Context) error {
		return refused(admin.Delete(ctx, lastPool, client.DryRunAll), "[system-pool]")
	})
	await(t, "a removal, which writes a Lease", func(ctx context.Context) error { return admin.Delete(ctx, spare) })

	later := provision(t, samples.AKS)
	awaitMetric(t, replica, clusters, before.Sum(clusters)+1)
	awaitMetric(t, replica, "capz_guard_cache_stale_seconds", 0)
	await(t, "a denial that rests on a control plane made since", func(ctx context.Context) error {
		return refused(patch(ctx, later.Find("MachinePool", userPool), "{spec: {template: {spec: {version: v1.36.0}}}}", client.DryRunAll), "[version-skew]")
	})
}

// TestTheRenderedPodIsWhatRuns shows that a chart with a wrong flag or a missing permission would fail the other tests.
func TestTheRenderedPodIsWhatRuns(t *testing.T) {
	s := stack.ForTest(t, cp, stack.Options{Values: patient})
	key := client.ObjectKey{Namespace: s.Namespace, Name: "capz-guard"}
	// withhold takes a resource out of a role, whose rules it is given, and waits until that is in force.
	withhold := func(t *testing.T, role client.Object, rules *[]rbacv1.PolicyRule, group, resource string) {
		must(t, admin.Get(t.Context(), key, role))
		for i, rule := range *rules {
			if j := slices.Index(rule.Resources, resource); j >= 0 {
				(*rules)[i].Resources[j] = "others"
			}
		}
		must(t, admin.Update(t.Context(), role))
		await(t, "the permission to go", func(ctx context.Context) error {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User:               "system:serviceaccount:" + key.Namespace + ":" + key.Name,
				ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Group: group, Resource: resource, Namespace: s.Namespace},
			}}
			if err := admin.Create(ctx, review); err != nil || !review.Status.Allowed {
				return err
			}
			return errors.New("it is still granted")
		})
	}

	t.Run("without Leases no removal is admitted", func(t *testing.T) {
		spare, role := sparePool(t), &rbacv1.Role{}
		withhold(t, role, &role.Rules, "coordination.k8s.io", "leases")
		must(t, refused(admin.Delete(t.Context(), spare), "forbidden"))

		must(t, s.Upgrade(t.Context(), patient))
		await(t, "the removal", func(ctx context.Context) error { return admin.Delete(ctx, spare) })
	})

	t.Run("without MachinePools no replica becomes ready", func(t *testing.T) {
		role := &rbacv1.ClusterRole{}
		withhold(t, role, &role.Rules, "cluster.x-k8s.io", "machinepools")
		replica, err := s.NewReplica()
		must(t, err)
		must(t, replica.Launch())
		await(t, "the probe to name the kind", func(ctx context.Context) error { return refused(replica.Ready(ctx), "MachinePool") })
		awaitLog(t, replica, "machinepools.cluster.x-k8s.io is forbidden", 2)
		must(t, refused(replica.Ready(t.Context()), "MachinePool"))

		must(t, s.Upgrade(t.Context(), patient))
		must(t, replica.AwaitReady(t.Context()))
	})

	t.Run("with a wrong flag no replica starts", func(t *testing.T) {
		must(t, s.Upgrade(t.Context(), patient+"server: {extraArgs: [--no-such-flag]}"))
		replica, err := s.NewReplica()
		must(t, err)
		must(t, refused(replica.Start(t.Context()), "unknown flag: --no-such-flag"))
	})
}
