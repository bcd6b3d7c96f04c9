package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/cli/audit"
	"github.com/capz-guard/capz-guard/internal/config"
)

func newAuditCommand(rules config.Rules) *cobra.Command {
	var (
		options       audit.Options
		cluster       clusterFlags
		output        reportFlags
		allNamespaces bool
	)
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List what is already wrong in a live management cluster",
		Long: `List, by cluster, what already violates a rule, clusters with no System pool, long
pauses and leftover delete-for-move marks. The command only reads, and reads no Secret.

` + exitCodes,
		Example: `  # The whole fleet, before turning the webhook on
  capz-guard audit -A

  # One namespace under the policy to be installed, for a script
  capz-guard audit --context prod -n team-a --config policy.yaml -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := config.Load(output.config, rules)
			if err != nil {
				return err
			}
			client, namespace, err := cluster.connect()
			if err != nil {
				return err
			}
			if !allNamespaces {
				options.Namespace = namespace
			}
			options.Now, options.Progress = time.Now(), cmd.ErrOrStderr()
			r, err := audit.Run(cmd.Context(), e, client, options)
			return output.finish(cmd, r, err)
		},
	}
	cluster.addTo(cmd)
	cmd.Flags().BoolVarP(&allNamespaces, "all-namespaces", "A", false, "audit every namespace")
	cmd.Flags().DurationVar(&options.LongPause, "long-pause", time.Hour, "report a pause from this age on")
	output.addTo(cmd)
	return cmd
}
