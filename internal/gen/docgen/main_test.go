package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	t.Chdir("../../..")
	files, err := generate()
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range files {
		if got, err := os.ReadFile(name); err != nil || string(got) != want {
			t.Errorf("%s is missing or stale; run `make generate`", name)
		}
	}
	pages, err := filepath.Glob(rulesDir + "/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range pages {
		if _, ok := files[filepath.ToSlash(page)]; !ok {
			t.Errorf("%s is the page of no rule; run `make generate`", page)
		}
	}
}
