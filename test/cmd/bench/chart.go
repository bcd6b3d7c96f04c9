package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/capz-guard/capz-guard/test/internal/repo"
	"github.com/capz-guard/capz-guard/test/internal/tools"
)

func chartDir() (string, error) {
	root, err := repo.Root()
	return filepath.Join(root, "deploy", "helm", "capz-guard"), err
}

func chartMemoryLimit() (int64, error) {
	dir, err := chartDir()
	if err != nil {
		return 0, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "values.yaml"))
	if err != nil {
		return 0, err
	}
	var values struct {
		Resources corev1.ResourceRequirements `json:"resources"`
	}
	if err := yaml.Unmarshal(text, &values); err != nil || values.Resources.Limits.Memory().IsZero() {
		return 0, errors.Join(errors.New("found no resources.limits.memory in the chart's values"), err)
	}
	return values.Resources.Limits.Memory().Value(), nil
}

// chartWebhooks returns the webhook configurations that the chart renders by default.
func chartWebhooks(ctx context.Context) ([]*unstructured.Unstructured, error) {
	dir, err := chartDir()
	if err != nil {
		return nil, err
	}
	helm, err := tools.Path(ctx, "helm")
	if err != nil {
		return nil, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, helm, "template", "capz-guard", dir, "--namespace", "capz-guard-system", "--no-hooks")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("helm template: %w\n%s", err, &stderr)
	}
	var configurations []*unstructured.Unstructured
	for documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(out)); ; {
		obj := &unstructured.Unstructured{}
		if err := documents.Decode(&obj.Object); errors.Is(err, io.EOF) {
			return configurations, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading Helm's output: %w", err)
		}
		if kind := obj.GetKind(); kind == "MutatingWebhookConfiguration" || kind == "ValidatingWebhookConfiguration" {
			configurations = append(configurations, obj)
		}
	}
}
