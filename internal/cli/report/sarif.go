package report

import (
	"bytes"
	"cmp"
	"net/url"
	"path"
	"strings"

	"github.com/capz-guard/capz-guard/pkg/engine"
)

// The part of SARIF 2.1.0 that a report needs.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules,omitempty"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool `json:"executionSuccessful"`
	}
	sarifRule struct {
		ID               string       `json:"id"`
		ShortDescription sarifMessage `json:"shortDescription"`
	}
	sarifMessage struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID    string          `json:"ruleId"`
		RuleIndex int             `json:"ruleIndex"`
		Level     string          `json:"level"`
		Message   sarifMessage    `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifLocation struct {
		Physical sarifPhysical  `json:"physicalLocation,omitzero"`
		Logical  []sarifLogical `json:"logicalLocations,omitempty"`
	}
	sarifPhysical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int `json:"startLine"`
		} `json:"region"`
	}
	sarifLogical struct {
		FullyQualifiedName string `json:"fullyQualifiedName"`
		Kind               string `json:"kind"`
	}
)

var sarifLevels = map[Level]string{Error: "error", Deny: "error", Warn: "warning", Note: "note"}

func (r *Report) writeSARIF(out *bytes.Buffer, version string) error {
	run := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{ExecutionSuccessful: r.Count(Error) == 0}}}
	driver := sarifDriver{Name: "capz-guard", Version: version}
	indexes := map[string]int{}
	for _, f := range r.sorted() {
		if _, listed := indexes[f.Rule]; !listed {
			indexes[f.Rule] = len(driver.Rules)
			driver.Rules = append(driver.Rules, sarifRule{f.Rule, sarifText(cmp.Or(r.Rules[f.Rule], f.Rule))})
		}
		run.Results = append(run.Results, sarifResult{
			RuleID: f.Rule, RuleIndex: indexes[f.Rule], Level: sarifLevels[f.Level], Message: sarifText(f.describe()), Locations: f.sarifLocations(),
		})
	}
	run.Tool.Driver = driver
	return encode(out, sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}})
}

func (f Finding) sarifLocations() []sarifLocation {
	var location sarifLocation
	if f.File != "" {
		uri := url.URL{Path: relative(f.File)}
		if path.IsAbs(uri.Path) {
			uri.Scheme = "file"
		}
		location.Physical.Artifact.URI, location.Physical.Region.StartLine = uri.String(), max(f.Line, 1)
	}
	if o := f.Object; o.Kind.Kind != "" {
		name := strings.TrimPrefix(o.Namespace+"/"+o.Kind.Kind+"/"+o.Name, "/")
		location.Logical = []sarifLogical{{engine.PlainText(name), "resource"}}
	} else if f.File == "" {
		return nil
	}
	return []sarifLocation{location}
}

var (
	sarifPlaceholders = strings.NewReplacer("{", "{{", "}", "}}")
	sarifLinks        = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// sarifText escapes what a viewer would take for a placeholder, {0}, or a link, [text](target).
func sarifText(text string) sarifMessage {
	text = sarifPlaceholders.Replace(engine.PlainText(text))
	if strings.Contains(text, "](") {
		text = sarifLinks.Replace(text)
	}
	return sarifMessage{text}
}
