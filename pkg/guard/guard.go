// Package guard is capz-guard's entry point, for its own main and for one that adds rules.
package guard

import (
	"context"
	"os"
	"slices"

	"github.com/capz-guard/capz-guard/internal/cli"
	"github.com/capz-guard/capz-guard/pkg/mutators"
	"github.com/capz-guard/capz-guard/pkg/rule"
	"github.com/capz-guard/capz-guard/pkg/validators"
)

// Rules returns a new instance of each of capz-guard's own rules.
func Rules() []rule.Rule { return slices.Concat(validators.All(), mutators.All()) }

// Main runs the command line with the given rules, and exits. It calls rules
// each time it loads the configuration, and needs new instances each time.
func Main(rules func() []rule.Rule) {
	os.Exit(cli.Run(context.Background(), rules, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}))
}
