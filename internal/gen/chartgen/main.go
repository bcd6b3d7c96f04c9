// Chartgen writes the generated files of the Helm chart: the registration data,
// from the rules, and the values schema and reference, from values.yaml and
// the schema of the configuration.
// Run it from the root of the repository.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/capz-guard/capz-guard/internal/gen/registration"
	"github.com/capz-guard/capz-guard/pkg/guard"
)

const chartDir = "deploy/helm/capz-guard"

func main() {
	if err := write(chartDir); err != nil {
		fmt.Fprintln(os.Stderr, "chartgen:", err)
		os.Exit(1)
	}
}

func write(chart string) error {
	files, err := generate(chart)
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(chart, name), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the files' contents, by their paths within the chart.
func generate(chart string) (map[string][]byte, error) {
	source, err := os.ReadFile(filepath.Join(chart, "values.yaml"))
	if err != nil {
		return nil, err
	}
	values, err := parseValues(source)
	if err != nil {
		return nil, fmt.Errorf("values.yaml: %w", err)
	}
	if err := describeConfig(values); err != nil {
		return nil, fmt.Errorf("the schema of config: %w", err)
	}
	files := map[string][]byte{"README.md": reference(values)}
	if files["values.schema.json"], err = schemaFile(values); err != nil {
		return nil, err
	}
	if files[registration.File], err = registration.Generate(guard.Rules()); err != nil {
		return nil, err
	}
	return files, nil
}
