package reservation

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// Collect deletes expired Leases from time to time, until ctx ends. Every replica may run it.
func (l *Ledger) Collect(ctx context.Context) {
	wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
		pass, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if err := l.collect(pass); err != nil && ctx.Err() == nil {
			l.Log.Error(err, "Cannot delete expired Leases")
		}
	}, l.TTL, 0.2, true)
}

func (l *Ledger) collect(ctx context.Context) error {
	leases, err := l.leases().List(ctx, metav1.ListOptions{LabelSelector: leaseLabel})
	if err != nil {
		return err
	}
	for i := range leases.Items {
		lease := &leases.Items[i]
		if time.Now().Before(l.expiry(lease)) {
			continue
		}
		// The delete fails if a removal has been recorded since the list.
		err := l.leases().Delete(ctx, lease.Name, metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion},
		})
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
