//go:build tools

package report

import (
	"bytes"
	"context"
	"image/color"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func headless(t *testing.T, flags ...string) []string {
	flags = append(flags, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir="+t.TempDir())
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	return flags
}

// chromium opens a page from a file, and returns the document as it stands once loaded.
func chromium(t *testing.T, page string, flags ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	file := filepath.Join(t.TempDir(), "report.html")
	writeFile(t, file, page)
	flags = append(headless(t, flags...), "--dump-dom")
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "chromium", append(flags, "file://"+file)...)
	cmd.Stderr = &stderr
	document, err := cmd.Output()
	if err != nil {
		t.Fatalf("chromium: %v\n%s", err, &stderr)
	}
	return string(document)
}

func TestToolsChromiumShowsHostileTextAsText(t *testing.T) {
	// Without its content policy the page depends on its escaping alone, and the probe can run.
	page := regexp.MustCompile(`<meta http-equiv[^>]*>`).ReplaceAllString(render(t, twoRuns(t, hostile).source(), Selection{}), "")
	const probe = `<script>onload = () => {
		const facts = [document.title, document.scripts.length + " script", [...document.images].map(i => i.naturalWidth + "px"), document.querySelector(".story h2").innerText]
		document.body.textContent = facts.join(" / ")
	}</script>`
	wantAll(t, readPage(t, chromium(t, page+probe)), "ralph · shop · Run "+secondRun+" / 1 script / 40px / SHOP-1 </title></style></pre><script>")
}

func TestToolsChromiumDrawsThePageInLightAndDark(t *testing.T) {
	page := render(t, twoRuns(t, "Cart").source(), Selection{})
	for name, c := range map[string]struct {
		page, flag string
		dark       bool
	}{
		"a light system":       {page, "--blink-settings=preferredColorScheme=1", false},
		"a dark system":        {page, "--blink-settings=preferredColorScheme=0", true},
		"dark, chosen by hand": {strings.Replace(page, `id="dark"`, `id="dark" checked`, 1), "--blink-settings=preferredColorScheme=1", true},
	} {
		file := filepath.Join(t.TempDir(), "page.png")
		chromium(t, c.page, c.flag, "--screenshot="+file)
		data, _ := os.ReadFile(file)
		picture, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if grey := color.GrayModel.Convert(picture.At(2, 2)).(color.Gray).Y; (grey < 128) != c.dark {
			t.Errorf("%s: the background's brightness is %d", name, grey)
		}
	}
}
