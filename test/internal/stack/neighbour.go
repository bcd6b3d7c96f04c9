package stack

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http/httptest"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capz-guard/capz-guard/certs/issue"
	"github.com/capz-guard/capz-guard/test/internal/controlplane"
)

// AddWebhook serves another validating webhook from this process, such as a
// stand-in for a provider's, and returns once the API server uses it. entry
// needs only a name with two dots, and rules. Call remove when done.
func AddWebhook(ctx context.Context, cp *controlplane.ControlPlane, entry registrationv1.ValidatingWebhook, handler admission.HandlerFunc) (remove func() error, err error) {
	entry.AdmissionReviewVersions, entry.SideEffects = []string{"v1"}, new(registrationv1.SideEffectClassNone)
	configuration := &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: entry.Name}, Webhooks: []registrationv1.ValidatingWebhook{entry}}
	return serveWebhook(ctx, cp, configuration, &configuration.Webhooks[0].ClientConfig, handler)
}

// AddMutatingWebhook is AddWebhook for a webhook that is called before any validating one.
func AddMutatingWebhook(ctx context.Context, cp *controlplane.ControlPlane, entry registrationv1.MutatingWebhook, handler admission.HandlerFunc) (remove func() error, err error) {
	entry.AdmissionReviewVersions, entry.SideEffects = []string{"v1"}, new(registrationv1.SideEffectClassNone)
	configuration := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: entry.Name}, Webhooks: []registrationv1.MutatingWebhook{entry}}
	return serveWebhook(ctx, cp, configuration, &configuration.Webhooks[0].ClientConfig, handler)
}

// serveWebhook fills in target, which is a part of configuration, and then creates the configuration.
func serveWebhook(ctx context.Context, cp *controlplane.ControlPlane, configuration client.Object, target *registrationv1.WebhookClientConfig, handler admission.HandlerFunc) (remove func() error, err error) {
	secret, err := issue.Serving(loopback)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(secret.Cert, secret.Key)
	if err != nil {
		return nil, err
	}
	server := httptest.NewUnstartedServer(&admission.Webhook{Handler: handler})
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}
	server.StartTLS()

	*target = registrationv1.WebhookClientConfig{URL: new(server.URL), CABundle: secret.CA}
	if err := cp.Client.Create(ctx, configuration); err != nil {
		server.Close()
		return nil, fmt.Errorf("registering %s: %w", configuration.GetName(), err)
	}
	remove = func() error {
		defer server.Close()
		defer server.CloseClientConnections()
		ctx := context.WithoutCancel(ctx)
		if err := cp.Client.Delete(ctx, configuration); err != nil {
			return client.IgnoreNotFound(err)
		}
		return AwaitWebhookConfigurations(ctx, cp)
	}
	if err := AwaitWebhookConfigurations(ctx, cp); err != nil {
		return nil, errors.Join(err, remove())
	}
	return remove, nil
}
