package reservation

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/capz-guard/capz-guard/internal/state/kube"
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
	query := url.Values{"labelSelector": {leaseLabel}}
	leases, err := kube.Call[coordinationv1.LeaseList](ctx, l.Client, http.MethodGet, l.path()+"?"+query.Encode(), nil)
	if err != nil {
		return err
	}
	for i := range leases.Items {
		lease := &leases.Items[i]
		if time.Now().Before(l.expiry(lease)) {
			continue
		}
		// The delete fails if a removal has been recorded since the list.
		options, err := json.Marshal(metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &lease.UID, ResourceVersion: &lease.ResourceVersion},
		})
		if err == nil {
			_, err = l.Client.Do(ctx, http.MethodDelete, l.path()+"/"+lease.Name, options)
		}
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}
