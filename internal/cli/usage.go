package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"
)

// pathFlags name files. An empty one is usually a shell variable that was not
// set, and must not stand for the default.
var pathFlags = []string{"before", "config", "state", "to-kubeconfig"}

// checkUsage makes every misuse of a command fail, and point to its help. The
// root's streams must have been set.
func checkUsage(root *cobra.Command) {
	root.SetFlagErrorFunc(seeHelp)
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		if !cmd.Runnable() {
			// Cobra would answer an unknown shell with help, and exit 0.
			cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
		accepts := cmd.Args
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if accepts != nil {
				if err := accepts(cmd, args); err != nil {
					return seeHelp(cmd, err)
				}
			}
			return checkPathFlags(cmd)
		}
	}
	root.InitDefaultHelpCmd()
	help, _, _ := root.Find([]string{"help"}) // The line above has added it.
	help.Args = checkHelpTopic
}

// checkHelpTopic refuses help on a command that does not exist, for which Cobra would exit 0.
func checkHelpTopic(help *cobra.Command, args []string) error {
	topic, rest, err := help.Root().Find(args)
	if err == nil && topic.HasSubCommands() {
		return cobra.NoArgs(topic, rest)
	}
	return err
}

func seeHelp(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

func checkPathFlags(cmd *cobra.Command) error {
	for _, name := range pathFlags {
		if !cmd.Flags().Changed(name) {
			continue
		}
		value := cmd.Flag(name).Value
		paths := []string{value.String()}
		if list, ok := value.(interface{ GetSlice() []string }); ok {
			paths = list.GetSlice()
		}
		if slices.Contains(paths, "") {
			return fmt.Errorf("--%s is empty; name a path, or leave the flag out", name)
		}
	}
	return nil
}
