// Package cli holds capz-guard's commands.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/config"
)

// The exit codes of every command.
const (
	exitOK        = 0
	exitDenied    = 1
	exitCannotRun = 2
)

// errDenied is returned by a command that has reported a denial.
var errDenied = errors.New("denied")

// Streams are a command's standard streams.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// Run runs a command line and returns its exit code.
func Run(ctx context.Context, rules config.Rules, args []string, streams Streams) int {
	root := &cobra.Command{
		Use:           "capz-guard",
		Short:         "Refuse the changes that would break, strand or destroy a CAPZ cluster",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		newServeCommand(rules),
		newCheckCommand(rules),
		newAuditCommand(rules),
		newPreflightCommand(rules),
		newReviewCommand(rules),
		newRulesCommand(rules),
		newSelfTestCommand(),
		newVersionCommand(),
	)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.SetArgs(append([]string{}, args...))
	root.SetIn(streams.In)
	root.SetOut(streams.Out)
	root.SetErr(streams.Err)

	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitOK
	case errors.Is(err, errDenied):
		return exitDenied
	default:
		_, _ = fmt.Fprintln(streams.Err, "capz-guard:", err)
		return exitCannotRun
	}
}
