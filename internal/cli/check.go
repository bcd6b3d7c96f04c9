package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capz-guard/capz-guard/internal/cli/check"
	"github.com/capz-guard/capz-guard/internal/config"
)

func newCheckCommand(rules config.Rules) *cobra.Command {
	var (
		options check.Options
		output  reportFlags
	)
	cmd := &cobra.Command{
		Use:   "check PATH... [--before PATH]...",
		Short: "Judge manifests, or a change to them, without a cluster",
		Long: `Judge manifests, or a change to them, without a cluster.

A PATH is a file, a folder, or - for standard input. With --before, the command works
out what is created, updated and pruned, and judges that change as a whole. Without
it, every object counts as new.

` + exitCodes,
		Example: `  # New manifests
  capz-guard check clusters/

  # A branch against its base
  git worktree add --detach ../base "$(git merge-base origin/main HEAD)"
  capz-guard check clusters/ --before ../base/clusters/

  # Rendered manifests, as annotations on a GitHub pull request
  kustomize build prod | capz-guard check - --before base.yaml -n fleet -o github`,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("name a file, a folder, or - for standard input; see capz-guard check --help")
			}
			if options.Namespace == "" || slices.Contains(paths, "") {
				return errors.New("neither a PATH nor --namespace can be empty")
			}
			e, err := config.Load(output.config, rules)
			if err != nil {
				return err
			}
			options.Paths, options.Stdin = paths, cmd.InOrStdin()
			r, err := check.Run(cmd.Context(), e, options)
			return output.finish(cmd, r, err)
		},
	}
	cmd.Flags().StringArrayVar(&options.Before, "before", nil, "`path` of the manifests as they are now; may be repeated")
	cmd.Flags().StringVarP(&options.Namespace, "namespace", "n", "default", "namespace of the objects that name none")
	output.addTo(cmd)
	return cmd
}
