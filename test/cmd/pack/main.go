// Command pack turns built binaries into release archives and a container image.
// The same input gives the same bytes.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

const program = "capz-guard"

// release is what the Makefile has built.
type release struct {
	// dir holds the binaries, as bin/OS/ARCH/capz-guard, and receives the results.
	dir      string
	version  string
	revision string
	// epoch dates every file and the image.
	epoch   int64
	license string
}

type platform struct{ os, arch string }

func (p platform) String() string { return p.os + "/" + p.arch }

func (r release) date() time.Time { return time.Unix(r.epoch, 0).UTC() }

func (r release) binary(p platform) string {
	return filepath.Join(r.dir, "bin", p.os, p.arch, program)
}

func main() {
	var r release
	root := &cobra.Command{Use: "pack", SilenceUsage: true}
	flags := root.PersistentFlags()
	flags.StringVar(&r.dir, "dir", "dist", "directory with the binaries, as bin/OS/ARCH/"+program)
	flags.StringVar(&r.version, "version", "devel", "version of the binaries")
	flags.StringVar(&r.revision, "revision", "", "commit that they were built from")
	flags.Int64Var(&r.epoch, "epoch", 0, "date of that commit, in seconds since the Unix epoch")
	flags.StringVar(&r.license, "license", "LICENSE", "licence file to include")
	root.AddCommand(
		command(&r, "archives", "Write an archive for each platform, and the checksums", release.writeArchives),
		command(&r, "image", "Write one image for the platforms, as an OCI layout", release.writeImage),
	)
	if root.Execute() != nil {
		os.Exit(1)
	}
}

func command(r *release, name, short string, run func(release, []platform) error) *cobra.Command {
	return &cobra.Command{
		Use: name + " OS/ARCH...", Short: short, Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			var platforms []platform
			for _, arg := range args {
				system, arch, ok := strings.Cut(arg, "/")
				if !ok {
					return fmt.Errorf("the platform %q is not of the form OS/ARCH", arg)
				}
				platforms = append(platforms, platform{system, arch})
			}
			return run(*r, platforms)
		},
	}
}
