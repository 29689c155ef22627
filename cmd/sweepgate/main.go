// Command sweepgate reviews changes to a GPU benchmark matrix, and looks after their sweeps.
package main

import (
	"os"

	"github.com/sweepgate/sweepgate/pkg/cli"
)

func main() { os.Exit(cli.Main()) }
