package e2e

import (
	"encoding/base64"
	"maps"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capz-guard/capz-guard/test/internal/samples"
)

func TestASOSecret(t *testing.T) {
	const password = "correct-horse-battery-staple"
	ctx, name := t.Context(), unique("secret")
	objs, err := samples.Load(samples.AKS, samples.Options{Name: name, Namespace: name})
	must(t, err)
	owner := objs.Find("AzureManagedControlPlane", name)
	*owner = *edited(t, owner, edits(t, "spec.azureEnvironment: AzureUSGovernmentCloud"))
	must(t, objs.Create(ctx, plane.Client))
	asCAPZWrites := func() *corev1.Secret {
		return &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: name, Name: name + "-aso-secret", Labels: map[string]string{name: "owned"},
				OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())},
			},
			Data: map[string][]byte{"AZURE_CLIENT_SECRET": []byte(password)},
		}
	}
	wantUnseen := func(t *testing.T, secret *corev1.Secret) {
		wire.take()
		must(t, plane.Client.Create(ctx, secret))
		secret.Data["other"] = []byte("value")
		must(t, plane.Client.Update(ctx, secret))
		must(t, plane.Client.Delete(ctx, secret))
		if seen := wire.take(); len(seen) > 0 {
			t.Errorf("Secret %s reached the webhook %d times", secret.Name, len(seen))
		}
	}

	t.Run("by default no Secret reaches the webhook", func(t *testing.T) {
		install(t, defaults)
		wantUnseen(t, asCAPZWrites())
	})
	install(t, `config: {rules: {aso-cloud: {"mode":"on"}}}`)

	t.Run("other Secrets never do", func(t *testing.T) {
		otherName, noOwner := asCAPZWrites(), asCAPZWrites()
		otherName.Name, noOwner.OwnerReferences = name+"-kubeconfig", nil
		wantUnseen(t, otherName)
		wantUnseen(t, noOwner)
	})

	t.Run("rewriting it without the keys stores nothing", func(t *testing.T) {
		first := asCAPZWrites()
		must(t, plane.Client.Create(ctx, first, client.FieldOwner("capz")))
		if len(first.Data) != 4 || string(first.Data["AZURE_AUTHORITY_HOST"]) != "https://login.microsoftonline.us/" {
			t.Fatalf("stored %q, want the password and the cloud's three keys", first.Data)
		}
		without := func() *corev1.Secret {
			secret := first.DeepCopy()
			secret.Data = asCAPZWrites().Data
			return secret
		}
		for how, rewrite := range map[string]func(*corev1.Secret) error{
			"update": func(s *corev1.Secret) error { return plane.Client.Update(ctx, s, client.FieldOwner("capz")) },
			"patch": func(s *corev1.Secret) error {
				return plane.Client.Patch(ctx, s, client.MergeFrom(first), client.FieldOwner("capz"))
			},
		} {
			secret := without()
			must(t, rewrite(secret))
			if secret.ResourceVersion != first.ResourceVersion || !maps.EqualFunc(secret.Data, first.Data, func(a, b []byte) bool { return string(a) == string(b) }) {
				t.Errorf("by %s, resourceVersion went from %s to %s, with the data %q", how, first.ResourceVersion, secret.ResourceVersion, secret.Data)
			}
		}
	})

	t.Run("its values are not let out", func(t *testing.T) {
		log := guarded.Replicas()[0].Log()
		if !strings.Contains(log, name+"-aso-secret") {
			t.Error("the log does not mention the Secret, so its silence on the value proves nothing")
		}
		told := log + scrape(t).String()
		for _, e := range wire.take() {
			told += e.response.String() + string(e.response.Patch)
		}
		for _, spelling := range []string{password, base64.StdEncoding.EncodeToString([]byte(password))} {
			if strings.Contains(told, spelling) {
				t.Errorf("the log, the metrics or a response holds %q", spelling)
			}
		}
	})
}
