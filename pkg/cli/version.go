package cli

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release.
var version string

func describeVersion() string {
	if version != "" {
		return version
	}
	if info, known := debug.ReadBuildInfo(); known {
		return info.Main.Version
	}
	return ""
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "sweepgate", describeVersion()) },
	}
}
