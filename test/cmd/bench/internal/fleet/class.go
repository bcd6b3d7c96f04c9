package fleet

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

//go:embed class.yaml
var classText string

// Class names the ClusterClass of a fleet that has one.
var Class = client.ObjectKey{Namespace: "default", Name: "aks"}

// addClass stores the ClusterClass and its templates.
func addClass(ctx context.Context, c client.Client) error {
	for document := range strings.SplitSeq(classText, "\n---\n") {
		o := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(document), o); err != nil {
			return err
		}
		if err := c.Create(ctx, o); err != nil {
			return fmt.Errorf("storing the %s: %w", o.GetKind(), err)
		}
	}
	return nil
}
