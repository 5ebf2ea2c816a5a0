package cli

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"net"
	"os"

	"ralph/internal/report"
)

func reportCommand() command {
	var which report.Selection
	var out string
	var live bool
	var port int
	return command{
		name:    "report",
		summary: "Write a run's HTML report, or watch the run in a browser",
		help: `Writes one HTML page and prints its path. The page opens with what needs a person. Then come the cost
and each story's attempts, proofs, diffs and screenshots. It needs no network, and works during a run.

With --live it writes no file. It serves the page on this machine only, prints its secret address, and keeps
it up to date until Ctrl-C. It only reads, so you can start and end it before, during or after a run.`,
		examples: []string{
			"ralph report", "ralph report --live", "ralph report --live --port 7777  # a fixed port, for an ssh tunnel",
			"ralph report --all --out /tmp/shop.html", "ralph report | xargs open  # on macOS",
		},
		flags: func(set *flag.FlagSet) {
			set.BoolVar(&which.All, "all", false, "cover all runs of this checkout")
			set.BoolVar(&live, "live", false, "serve the newest run's page on 127.0.0.1, and keep it up to date")
			set.IntVar(&port, "port", 0, "the port `number` for --live (default: any free one)")
			set.StringVar(&out, "out", "", "the `file` to write (default: report.html in ralph's state folder)")
			set.StringVar(&which.Run, "run", "", runFlagHelp)
		},
		run: func(ctx context.Context, a *app, _ []string) error {
			switch {
			case live && out != "":
				return usagef("--live writes no file, so it cannot be used with --out")
			case live && which != report.Selection{}:
				return usagef("--live follows the newest run, so it cannot be used with --all or --run; leave --live out to save such a page")
			case live:
				return a.serveReport(ctx, port)
			case port != 0:
				return usagef("--port needs --live")
			case which.All && which.Run != "":
				return usagef("give --all or --run, not both")
			}
			source, err := a.reportSource()
			if err != nil {
				return err
			}
			if !which.All {
				if which.Run, err = a.runToShow(source.Home, which.Run); err != nil {
					return err
				}
			}
			var page bytes.Buffer
			if err := source.WritePage(&page, which); err != nil {
				return err
			}
			// The default lies outside the checkout, since a run refuses a dirty tree.
			path := source.Home.Path("report.html")
			if out != "" {
				path = a.path(out)
			}
			if err := os.WriteFile(path, page.Bytes(), 0o644); err != nil {
				return fmt.Errorf("cannot write the report: %w", err)
			}
			_, err = fmt.Fprintln(a.Stdout, path)
			return err
		},
	}
}

func (a *app) serveReport(ctx context.Context, port int) error {
	if port < 0 || port > 65535 {
		return usagef("--port takes a number from 1 to 65535, not %d", port)
	}
	source, err := a.reportSource()
	if err != nil {
		return err
	}
	live, err := source.Live(func() (map[string]string, error) {
		now, err := a.reportSource()
		return now.Refs, err
	})
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("cannot serve the report: %w; choose another --port, or leave it out", err)
	}
	fmt.Fprintf(a.Stdout, "http://%s%s\n", listener.Addr(), live.Path)
	fmt.Fprintf(a.Stderr, "Open this address in a browser. Ctrl-C ends the page and leaves the run alone.\n"+
		"From another machine, first run there: ssh -N -L %d:%s USER@THIS-MACHINE\n", listener.Addr().(*net.TCPAddr).Port, listener.Addr())
	return live.Serve(ctx, listener)
}
