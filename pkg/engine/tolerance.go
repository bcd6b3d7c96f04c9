package engine

import (
	"context"
	"regexp"
	"slices"

	"github.com/capz-guard/capz-guard/pkg/rule"
)

// newFindings returns a rule's findings, less those that the old object had too.
// It learns those by running the rule again, on an update of the old object to itself.
func newFindings(ctx context.Context, validator rule.Validator, req *rule.Request, s *surroundings) (rule.Findings, error) {
	findings, err := guard(ctx, validator.Validate, req)
	if err != nil || len(findings) == 0 || req.Operation != rule.Update {
		return findings, err
	}
	unchanged := *req
	unchanged.Object = req.Old
	unchanged.Surroundings = s.of(&unchanged.Change)
	old, err := guard(ctx, validator.Validate, &unchanged)
	if err != nil {
		return nil, err
	}
	had := map[violation]int{}
	for _, finding := range old {
		had[violationOf(finding)]++
	}
	return slices.DeleteFunc(findings, func(finding rule.Finding) bool {
		v := violationOf(finding)
		had[v]--
		return had[v] >= 0
	}), nil
}

// violation is the part of a finding that must be equal for two findings to be the same fault.
type violation struct {
	severity  rule.Severity
	path, key string
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

func violationOf(f rule.Finding) violation {
	if f.Key != "" {
		return violation{severity: f.Severity, key: f.Key}
	}
	return violation{f.Severity, listIndex.ReplaceAllString(f.Path, "[]"), f.Problem}
}
