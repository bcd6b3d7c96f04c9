package cli

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/capz-guard/capz-guard/internal/cli/report"
	"github.com/capz-guard/capz-guard/internal/version"
)

const exitCodes = "Exits 0 if nothing is denied, 1 if something is, and 2 if it could not run."

// reportFlags are the flags of every command that writes a report.
type reportFlags struct {
	config        string
	format        report.Format
	failOnWarning bool
}

func (f *reportFlags) addTo(cmd *cobra.Command) {
	f.format = report.Text
	flags := cmd.Flags()
	flags.StringVar(&f.config, "config", "", "the webhook's configuration `file` (default: every rule at its default)")
	flags.VarP(&f.format, "output", "o", "text, json, sarif or github")
	flags.BoolVar(&f.failOnWarning, "fail-on-warning", false, "exit 1 on a warning too")
	// These two calls fail only for a flag that does not exist.
	_ = cmd.MarkFlagFilename("config", "yaml", "yml", "json")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp))
}

// finish writes a command's report, or passes on its error, and so decides its exit code.
func (f *reportFlags) finish(cmd *cobra.Command, r *report.Report, err error) error {
	if err != nil {
		// The error may quote a manifest or a server, so it is escaped.
		return errors.New(report.Plain(err.Error()))
	}
	r.FailOnWarning = f.failOnWarning
	out := cmd.OutOrStdout()
	if r.Count(report.Error) > 0 {
		if f.format != report.Text {
			if err := r.Write(out, report.Options{Format: f.format, Version: version.Get()}); err != nil {
				return err
			}
		}
		return errors.New(r.Faults())
	}
	if err := r.Write(out, report.Options{Format: f.format, Colour: wantsColour(out), Version: version.Get()}); err != nil {
		return err
	}
	if r.Failed() {
		return errDenied
	}
	return nil
}

func wantsColour(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}
