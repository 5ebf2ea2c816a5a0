//go:build tools

package git_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"ralph/internal/git/gittest"
)

func TestToolsCheckSigningWithRealKeys(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"ssh", "openpgp"} {
		for passphrase, want := range map[string]string{"": "", "made up for the test": "cannot sign"} {
			home, err := os.MkdirTemp("", "keys") // the test's own folder is too long for the agent's socket
			if err != nil {
				t.Fatal(err)
			}
			run := func(argv ...string) {
				if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
					t.Fatalf("%s: %v\n%s", argv[0], err, out)
				}
			}
			t.Cleanup(func() { os.RemoveAll(home) })
			key := filepath.Join(home, "key")
			if format == "ssh" {
				run("ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", key)
			} else {
				key = "signer@example.com"
				run("gpg", "--homedir", home, "--batch", "--pinentry-mode", "loopback", "--passphrase", passphrase, "--quick-generate-key", key, "ed25519")
				t.Cleanup(func() { run("gpgconf", "--homedir", home, "--kill", "gpg-agent") })
			}
			repo := gittest.New(t, gittest.Files{"a": "a"})
			repo.Git("config", "commit.gpgsign", "true")
			repo.Git("config", "gpg.format", format)
			for key, want := range map[string]string{key: want, "no-such-key": "cannot sign"} {
				repo.Git("config", "user.signingkey", key)
				_, err := repo.WithEnv("GNUPGHOME="+home, "SSH_AUTH_SOCK=", "DISPLAY=").CheckSigning(t.Context())
				wantWords(t, "error of "+format, errorText(err), want)
				t.Log(err)
			}
		}
	}
}
