package ddev

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"strconv"
	"strings"

	"ralph/internal/work"
)

// caPath is where the web container finds the certificate of the host's mkcert CA.
const caPath = "/mnt/ddev-global-cache/mkcert/rootCA.pem"

// Description is what a container needs in order to reach the site.
type Description struct {
	Name      string
	Type      string // such as drupal11
	Hostnames []string
	URL       string
	// HTTPPort and HTTPSPort are the router's, on the host's loopback address. One that is not served is 0.
	HTTPPort, HTTPSPort int
	// CA is the PEM certificate that signed the site's, never its key. It is empty without HTTPS.
	CA []byte

	running, mutagen, postgres, complete bool
}

// Describe returns the site's description, which is empty in a project without DDEV.
func (s *Site) Describe(ctx context.Context) (Description, error) {
	d, err := s.known(ctx)
	if err != nil || d.complete || !strings.HasPrefix(d.URL, "https://") {
		return d, err
	}
	out, err := s.ask(ctx, call{args: inWeb("cat", caPath)})
	if err != nil && !failed(err) {
		return d, err
	}
	d.CA, d.complete = certificates([]byte(out.stdout)), err == nil
	s.described.Store(&d)
	return d, nil
}

// known returns the last description, and asks DDEV only if there is none.
func (s *Site) known(ctx context.Context) (Description, error) {
	if last := s.described.Load(); last != nil {
		return *last, nil
	}
	return s.describe(ctx)
}

func (s *Site) describe(ctx context.Context) (Description, error) {
	if !s.exists {
		return Description{}, nil
	}
	var out reply
	_, err := s.checkVersion(ctx)
	if err == nil {
		out, err = s.ask(ctx, call{args: []string{"describe", skipHooks, "-j"}})
	}
	if failed(err) {
		return Description{}, work.Faultf(work.SiteDown, "DDEV does not answer; start Docker, then run `ddev start`. %w", err)
	}
	if err != nil {
		return Description{}, err
	}
	d, err := parseDescription(out.stdout)
	if err != nil {
		return d, work.Faultf(work.SiteDown, "reading `ddev describe -j`: %w", err)
	}
	s.described.Store(&d)
	return d, nil
}

func parseDescription(output string) (Description, error) {
	raw, err := rawOf[struct {
		Name      string   `json:"name"`
		Type      string   `json:"type"`
		Database  string   `json:"database_type"`
		Status    string   `json:"status"`
		Hostnames []string `json:"hostnames"`
		URL       string   `json:"primary_url"`
		HTTPPort  string   `json:"router_http_port"`
		HTTPSPort string   `json:"router_https_port"`
		Mutagen   bool     `json:"mutagen_enabled"`
	}](output)
	httpPort, _ := strconv.Atoi(raw.HTTPPort) // empty when the router is off
	httpsPort, _ := strconv.Atoi(raw.HTTPSPort)
	return Description{
		Name: raw.Name, Type: raw.Type, Hostnames: raw.Hostnames, URL: raw.URL, HTTPPort: httpPort, HTTPSPort: httpsPort,
		running: raw.Status == "running", mutagen: raw.Mutagen, postgres: raw.Database == "postgres",
	}, err
}

// rawOf finds the answer among the log lines that ddev prints under -j.
func rawOf[T any](output string) (T, error) {
	for line := range strings.Lines(output) {
		var entry struct{ Raw *T }
		if json.Unmarshal([]byte(line), &entry) == nil && entry.Raw != nil {
			return *entry.Raw, nil
		}
	}
	var none T
	return none, fmt.Errorf("the output contains no JSON result: %s", reply{stdout: output}.said())
}

// certificates drops everything else from PEM text.
func certificates(text []byte) []byte {
	var kept []byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			kept = append(kept, pem.EncodeToMemory(block)...)
		}
	}
	return kept
}

// Healthy returns a SiteDown fault unless the project's containers are running.
func (s *Site) Healthy(ctx context.Context) error {
	d, err := s.describe(ctx)
	if err == nil && s.exists && !d.running {
		return work.Faultf(work.SiteDown, "the DDEV project %s is not running; run `ddev start`", d.Name)
	}
	return err
}

// explainIfDown returns a call's error, or the SiteDown fault that explains it.
func (s *Site) explainIfDown(ctx context.Context, err error) error {
	if failed(err) {
		return cmp.Or(s.Healthy(ctx), err)
	}
	return err
}

// URL returns the site's address, or "" without DDEV.
func (s *Site) URL(ctx context.Context) (string, error) {
	d, err := s.known(ctx)
	return d.URL, err
}
