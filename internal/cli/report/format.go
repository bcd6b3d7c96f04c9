package report

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
)

// Format is a way to write a report. It can be the value of a flag.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	SARIF  Format = "sarif"
	GitHub Format = "github"
)

// Formats lists the names of the formats.
func Formats() []string { return []string{string(Text), string(JSON), string(SARIF), string(GitHub)} }

func (f *Format) String() string { return string(*f) }

// Type implements pflag.Value.
func (*Format) Type() string { return "format" }

// Set implements pflag.Value.
func (f *Format) Set(name string) error {
	if !slices.Contains(Formats(), name) {
		return fmt.Errorf("choose one of %s", strings.Join(Formats(), ", "))
	}
	*f = Format(name)
	return nil
}

// Options say how a report is written.
type Options struct {
	Format Format
	// Colour applies to Text.
	Colour bool
	// Version is the program's, for SARIF.
	Version string
}

// Write writes the report.
func (r *Report) Write(w io.Writer, options Options) (err error) {
	var out bytes.Buffer
	switch options.Format {
	case JSON:
		err = r.writeJSON(&out)
	case SARIF:
		err = r.writeSARIF(&out, options.Version)
	case GitHub:
		r.writeGitHub(&out)
	default:
		r.writeText(&out, options.Colour)
	}
	if err == nil {
		_, err = out.WriteTo(w)
	}
	return err
}
