package loop

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"
)

var unsafeInNames = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// identify finds the name by which claims know this checkout. It is stored in the git
// folder, so it outlasts the journal and a laptop's changing host name. The path
// is part of it, so a copy of the checkout is another checkout.
func (r *Runner) identify() error {
	path := filepath.Join(r.Checkout.GitDir, "ralph-checkout")
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		host, _ := os.Hostname()
		host, _, _ = strings.Cut(host, ".")
		stored, err = []byte(host+"-"+strings.ToLower(rand.Text()[:8])), nil
		if r.Journal != nil {
			err = renameio.WriteFile(path, stored, 0o644)
		}
	}
	place := sha256.Sum256([]byte(r.Checkout.Dir))
	r.id = fmt.Sprintf("%s-%x", unsafeInNames.ReplaceAllString(string(stored), ""), place[:3])
	return err
}
