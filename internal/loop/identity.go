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

	"ralph/internal/git"
)

var unsafeInNames = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// checkoutName returns the name by which claims know a checkout. With keep a new one is stored in the
// git folder, so it outlasts the journal and a laptop's changing host name. The path is part of it,
// so a copy of the checkout is another checkout. A private worktree goes by its owner's name.
func checkoutName(repo *git.Checkout, keep bool) (string, error) {
	path := filepath.Join(repo.Main().GitDir, "ralph-checkout")
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		host, _ := os.Hostname()
		host, _, _ = strings.Cut(host, ".")
		stored, err = []byte(host+"-"+strings.ToLower(rand.Text()[:8])), nil
		if keep {
			err = renameio.WriteFile(path, stored, 0o644)
		}
	}
	place := sha256.Sum256([]byte(repo.Main().Dir))
	return fmt.Sprintf("%s-%x", unsafeInNames.ReplaceAllString(string(stored), ""), place[:3]), err
}
