// Docgen writes the rule reference and the configuration's JSON schema, from the
// rules' declarations. Run it from the root of the repository.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/capz-guard/capz-guard/internal/config"
	"github.com/capz-guard/capz-guard/internal/gen/reference"
	"github.com/capz-guard/capz-guard/pkg/guard"
)

const (
	rulesDir   = "docs/rules"
	schemaFile = "docs/config.schema.json"
	notice     = "<!-- Generated from the rules' declarations by \"make generate\". DO NOT EDIT. -->\n\n"
)

func main() {
	if err := write(); err != nil {
		fmt.Fprintln(os.Stderr, "docgen:", err)
		os.Exit(1)
	}
}

func write() error {
	files, err := generate()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(rulesDir); err != nil {
		return err
	}
	if err := os.MkdirAll(rulesDir, 0o755); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.FromSlash(name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the files' contents, by their paths in the repository.
func generate() (map[string]string, error) {
	e, err := config.Load("", guard.Rules)
	if err != nil {
		return nil, err
	}
	schema, err := config.Schema(guard.Rules)
	if err != nil {
		return nil, err
	}
	files := map[string]string{schemaFile: string(schema), rulesDir + "/README.md": notice + reference.Index(e.Rules())}
	for _, entry := range e.Rules() {
		files[rulesDir+"/"+entry.ID+".md"] = notice + reference.Page(entry)
	}
	return files, nil
}
