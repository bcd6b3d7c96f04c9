package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/cli/preflight"
	"github.com/capz-guard/capz-guard/internal/config"
)

func newPreflightCommand(rules config.Rules) *cobra.Command {
	var (
		source, target clusterFlags
		output         reportFlags
	)
	cmd := &cobra.Command{
		Use:   "preflight",
		Short: "Tell whether a clusterctl move would finish",
		Long: `Tell whether a clusterctl move of one namespace would finish.

The command checks clusterctl's preconditions, and what the source's CAPZ release is
known to refuse. Given a target, it sends each object there as a server-side dry run,
Secrets included, so that the target's webhooks judge it. It stores nothing on either
side. What could not be tried is listed, and does not change the exit code.

` + exitCodes,
		Example: `  # The source alone
  capz-guard preflight -n fleet

  # Both sides, and then the move
  capz-guard preflight -n fleet --to-kubeconfig target.kubeconfig &&
    clusterctl move -n fleet --to-kubeconfig target.kubeconfig`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := config.Load(output.config, rules)
			if err != nil {
				return err
			}
			options := preflight.Options{Progress: cmd.ErrOrStderr()}
			if options.Source, options.Namespace, err = source.connect(); err != nil {
				return err
			}
			if target != (clusterFlags{}) {
				target.kubeconfig = cmp.Or(target.kubeconfig, source.kubeconfig)
				if options.Target, _, err = target.connect(); err != nil {
					return fmt.Errorf("for the target: %w", err)
				}
			}
			r, err := preflight.Run(cmd.Context(), e, options)
			return output.finish(cmd, r, err)
		},
	}
	source.addTo(cmd)
	cmd.Flags().StringVar(&target.kubeconfig, "to-kubeconfig", "", "kubeconfig `file` of the target")
	cmd.Flags().StringVar(&target.context, "to-kubeconfig-context", "", "context of the target, in --to-kubeconfig or else in the source's kubeconfig")
	_ = cmd.RegisterFlagCompletionFunc("to-kubeconfig-context", target.completeContext) // The flag exists.
	output.addTo(cmd)
	return cmd
}
