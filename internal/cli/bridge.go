package cli

import (
	"context"
	"encoding/json"
	"flag"
	"strings"

	"ralph/internal/cli/setup"
	"ralph/internal/sandbox/dagger/bridge"
	"ralph/internal/sandbox/dagger/install"
	"ralph/internal/sandbox/dagger/protocol"
)

func bridgeCommand() command {
	return command{
		name:     "bridge",
		summary:  "Set this checkout up for `dagger call`",
		examples: []string{"ralph bridge install"},
		subcommands: []command{{
			name:     "install",
			summary:  "Write ralph's Dagger module into the checkout, and add its three lines to .env",
			help:     "`ralph init` does this too. Run it in each new clone and after you upgrade ralph. It leaves nothing to commit.",
			examples: []string{"ralph bridge install"},
			run:      installBridge,
		}, tokenCommand(), {
			name: "serve", summary: "Be the bridge that token starts", hidden: true,
			examples: []string{"ralph bridge serve"}, run: serveBridge,
		}, {
			name: "image", summary: "Print the image's settings for the module", hidden: true,
			examples: []string{"ralph bridge image"}, inProject: printImage,
		}, shellCommand()},
	}
}

func installBridge(_ context.Context, a *app, _ []string) error {
	repo, _, err := a.checkout()
	if err != nil {
		return err
	}
	plan, err := install.Plan(repo, a.Environ)
	if err != nil {
		return err
	}
	changed, err := setup.Wire(repo, plan)
	if len(changed) > 0 {
		a.println("Wrote " + strings.Join(changed, ", ") + ".")
	}
	warnings := plan.Warnings(a.Environ)
	for _, warning := range warnings {
		a.println(warning + ".")
	}
	if err == nil && len(warnings) == 0 {
		a.println("Ready for: " + plan.Command() + " run")
	}
	return err
}

func tokenCommand() command {
	var address install.Address
	return command{
		name: "token", summary: "Start the bridge if need be, and print a ticket for one command", hidden: true,
		examples: []string{"ralph bridge token --port 24680 --socket /tmp/ralph-501/shop"},
		flags: func(set *flag.FlagSet) {
			set.IntVar(&address.Port, "port", 0, "the port for the module")
			set.StringVar(&address.Socket, "socket", "", "the socket for the jobs")
		},
		run: func(ctx context.Context, a *app, _ []string) error {
			if address.Port == 0 || address.Socket == "" {
				return usagef("--port and --socket are needed; `ralph bridge install` writes the complete command into .env")
			}
			ticket := bridge.Ticket(ctx, address, protocol.Caller{Dir: a.Dir, Environ: a.Environ}, []string{"ralph", "bridge", "serve"})
			return json.NewEncoder(a.caller.Stdout).Encode(ticket)
		},
	}
}

func serveBridge(ctx context.Context, _ *app, _ []string) error {
	listeners, err := bridge.Inherited()
	if err != nil {
		return err
	}
	bridge.NewServer(Run, listeners).Serve(ctx)
	return nil
}

func printImage(_ context.Context, a *app, p *project, _ []string) error {
	return json.NewEncoder(a.Stdout).Encode(p.Settings.Image)
}
