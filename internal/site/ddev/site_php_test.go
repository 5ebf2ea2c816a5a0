//go:build site

package ddev

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"ralph/internal/testkit/standin/phpsite"
)

func TestSiteSeesEveryKindOfWriteToMariaDB(t *testing.T) {
	l := bareLaptop(t, phpsite.Files())
	shop := phpsite.Start(t, l.bin, l.opts.Root)
	site := l.begin()
	for name, c := range map[string]struct {
		write    func()
		restores bool
	}{
		"a green gate":     {func() { l.forward(site, "exec", "phpunit") }, false},
		"a cache rebuild":  {func() { l.forward(site, "drush", "cr") }, false},
		"an update":        {func() { shop.SQL("UPDATE products SET cents = 1") }, true},
		"a new column":     {func() { shop.SQL("ALTER TABLE users ADD age INT") }, true},
		"a new index":      {func() { shop.SQL("CREATE INDEX by_name ON products (name)") }, true},
		"an odd table":     {func() { shop.SQL("CREATE TABLE `a ``b`` c` (n INT)") }, true},
		"a row that went":  {func() { shop.SQL("INSERT INTO products (name) VALUES ('x'); DELETE FROM products WHERE name = 'x'") }, true},
		"a form, over TLS": {func() { submit(t, site) }, true},
	} {
		c.write()
		restored, err := site.Reset(t.Context(), false)
		must(t, err)
		if rows := shop.SQL("SELECT * FROM products"); restored != c.restores || rows != "1\tTea\t450" {
			t.Errorf("after %s: restored %t, and the products are %q", name, restored, rows)
		}
		if again, err := site.Reset(t.Context(), false); again || err != nil {
			t.Errorf("after %s: a second reset gave %t, %v", name, again, err)
		}
	}
}

// submit uses nothing but the description to reach the site.
func submit(t *testing.T, site *Site) {
	d, err := site.Describe(t.Context())
	must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(d.CA)
	client := http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", fmt.Sprint("127.0.0.1:", d.HTTPSPort))
		},
	}}
	response, err := client.PostForm(d.URL, url.Values{"name": {"Coffee"}})
	must(t, err)
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "Coffee: 100 cents") {
		t.Fatalf("the page is %s", page)
	}
}

func TestSiteGateGoesFromRedToGreen(t *testing.T) {
	l := bareLaptop(t, phpsite.Files())
	phpsite.Start(t, l.bin, l.opts.Root)
	site := l.open()
	l.repo.Write(phpsite.RedTest())
	if code, out := l.forward(site, "exec", "phpunit"); code != 1 || !strings.Contains(out, "450 cents") {
		t.Fatalf("with the test alone: exit %d\n%s", code, out)
	}
	l.repo.Write(phpsite.Fix())
	if code, out := l.forward(site, "exec", "phpunit"); code != 0 || !strings.Contains(out, "OK (2 tests") {
		t.Fatalf("with the fix: exit %d\n%s", code, out)
	}
}
