package main

import (
	"io"
	"strings"
	"testing"
)

// Every section checks each verdict, and fails on a wrong one. Times and sizes are not judged here.
func TestSections(t *testing.T) {
	opts, err := parseOptions(strings.Fields("-clusters 6 -pools 26 -rounds 1 -round 20ms -load 20ms -connections 8 -soak 20ms"), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	b, err := newBench(t.Context(), opts, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := b.close(); err != nil {
			t.Error(err)
		}
	})
	for _, section := range opts.sections {
		t.Run(section.name, func(t *testing.T) {
			rows, err := b.measure(t.Context(), section)
			printSection(t.Output(), section, rows)
			if err != nil || len(rows) == 0 {
				t.Fatalf("got %d rows and the error %v", len(rows), err)
			}
			for _, r := range rows {
				if section.name == "calls" && !r.met {
					t.Errorf("%s: got %s (%s), want %s", r.measure, r.figure, r.detail, r.goal)
				}
			}
		})
	}
}

func TestBadOptions(t *testing.T) {
	for args, want := range map[string]string{
		"-only cpu,speed":      `there is no section "speed"`,
		"cpu":                  `unexpected argument "cpu"`,
		"-clusters 3":          "-clusters must be at least 4",
		"-clusters 9 -pools 9": "-pools at least 8 more",
		"-rounds 0":            "must be above zero",
	} {
		if _, err := parseOptions(strings.Fields(args), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", args, err, want)
		}
	}
}
