package servers

import (
	"net/http/httputil"
	"net/url"
	"testing"

	"ralph/internal/testkit/standin/ddevsim"
)

// Site is a project behind the stand-in for ddev. Its methods fail the test on an error.
type Site struct {
	// Config is the stand-in's, with the router's ports and CA.
	Config ddevsim.Config

	T            testing.TB
	binDir, root string
}

// NewSite installs ddev into binDir for the checkout at root. The test's executable must dispatch "ddev" to ddevsim.Main.
func NewSite(t testing.TB, binDir, root string, config ddevsim.Config) *Site {
	t.Helper()
	Must(t, ddevsim.Install(binDir, config))
	return &Site{Config: config, T: t, binDir: binDir, root: root}
}

// Route makes the web server at address the named project's. Without https, DDEV names only the plain port.
func (s *Site) Route(name, address string, https bool) {
	s.T.Helper()
	router, err := ddevsim.StartRouter(name, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address}))
	Must(s.T, err)
	s.T.Cleanup(func() { router.Close() })
	if s.Config.Router = router.Endpoint; !https {
		s.Config.Router.HTTPSPort = 0
	}
	Must(s.T, ddevsim.Configure(s.binDir, s.Config))
}

// DDEV calls ddev as the developer would, and returns its standard output.
func (s *Site) DDEV(args ...string) string {
	s.T.Helper()
	out, err := ddevsim.Run(s.binDir, s.root, args...)
	if err != nil {
		s.T.Fatalf("%v\n%s", err, out)
	}
	return out
}

// SQL runs statements on the live database and returns the rows, one to a line.
func (s *Site) SQL(statements string) string {
	s.T.Helper()
	rows, err := ddevsim.SQL(s.binDir, s.root, statements)
	Must(s.T, err)
	return rows
}
