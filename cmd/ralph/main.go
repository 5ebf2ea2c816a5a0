// Command ralph works through a refined backlog unattended.
package main

import (
	"os"

	"ralph/internal/cli"
)

func main() { os.Exit(cli.Main()) }
