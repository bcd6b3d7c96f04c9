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
	"time"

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

// chartLimits are the chart's defaults that figures are held to.
type chartLimits struct {
	memory  int64
	timeout time.Duration
}

func readChartLimits() (limits chartLimits, err error) {
	dir, err := chartDir()
	if err != nil {
		return limits, err
	}
	text, err := os.ReadFile(filepath.Join(dir, "values.yaml"))
	if err != nil {
		return limits, err
	}
	var values struct {
		Resources corev1.ResourceRequirements `json:"resources"`
		Webhooks  struct {
			TimeoutSeconds int `json:"timeoutSeconds"`
		} `json:"webhooks"`
	}
	err = yaml.Unmarshal(text, &values)
	limits = chartLimits{values.Resources.Limits.Memory().Value(), time.Duration(values.Webhooks.TimeoutSeconds) * time.Second}
	if err != nil || limits.memory == 0 || limits.timeout == 0 {
		return limits, errors.Join(errors.New("the chart's values lack resources.limits.memory or webhooks.timeoutSeconds"), err)
	}
	return limits, nil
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
