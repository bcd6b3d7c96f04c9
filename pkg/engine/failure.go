package engine

import (
	"fmt"
	"runtime/debug"
)

// Failure is a rule that could not finish. It is no verdict: the request should be retried.
type Failure struct { //nolint:errname // It is also listed in verdicts that are no errors.
	Rule string
	Err  error
}

func (f *Failure) Error() string { return fmt.Sprintf("rule %s could not finish: %v", f.Rule, f.Err) }

// Unwrap returns the cause.
func (f *Failure) Unwrap() error { return f.Err }

// Panic is the cause of a Failure when the rule panicked.
type Panic struct { //nolint:errname // It is named to match Failure.
	Message string
	Stack   string
}

func (p *Panic) Error() string { return "it panicked: " + p.Message }

func recoverInto(err *error) {
	if recovered := recover(); recovered != nil {
		*err = &Panic{Message: fmt.Sprint(recovered), Stack: string(debug.Stack())}
	}
}
