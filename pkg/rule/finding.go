package rule

import "fmt"

// Severity is how sure a rule is.
type Severity string

// Deny what certainly fails or destroys; warn about what probably does.
const (
	Deny Severity = "deny"
	Warn Severity = "warn"
)

// Finding is one fault. It is shown as "[rule-id] Path: Problem; Remedy".
type Finding struct {
	Severity Severity
	// Path is the field at fault, such as spec.resources[0].spec.mode.
	Path string
	// Problem says what was found and why it fails. Quote the user's values by
	// formatting an object.Value with %s, or with object.Quote.
	Problem string
	// Remedy says what to do instead.
	Remedy string
	// Key tells this violation from others when deciding whether the old object
	// had it already. The default is Problem, and Path without its list indexes.
	Key string
	// Final means that an override would not help, as when CAPZ refuses the change too.
	Final bool
}

// Denyf returns a denial of what is at a path.
func Denyf(path, format string, args ...any) Finding {
	return Finding{Severity: Deny, Path: path, Problem: fmt.Sprintf(format, args...)}
}

// Warnf returns a warning about what is at a path.
func Warnf(path, format string, args ...any) Finding {
	return Finding{Severity: Warn, Path: path, Problem: fmt.Sprintf(format, args...)}
}

// Fix returns the finding with a remedy.
func (f Finding) Fix(format string, args ...any) Finding {
	f.Remedy = fmt.Sprintf(format, args...)
	return f
}

// Findings is a list of findings.
type Findings []Finding

// Add appends findings.
func (fs *Findings) Add(findings ...Finding) { *fs = append(*fs, findings...) }
