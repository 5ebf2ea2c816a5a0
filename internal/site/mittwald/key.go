package mittwald

import (
	"os"
	"path/filepath"
	"strings"

	"ralph/internal/config"
	"ralph/internal/text/textfile"
	"ralph/internal/work"
)

// WithKeyFile reads mittwald.ssh-key-file into the credentials, unless they have a key already.
// From there the key travels, and is redacted, like every other secret.
func WithKeyFile(credentials config.Credentials, settings config.Mittwald) (config.Credentials, error) {
	if credentials.MittwaldSSHKey != "" || settings.SSHKeyFile == "" {
		return credentials, nil
	}
	key, err := readKey(settings.SSHKeyFile)
	if err != nil {
		return credentials, work.Faultf(work.Usage, "mittwald.ssh-key-file: %w; correct the path, or set %s", err, config.MittwaldSSHKey)
	}
	if !strings.Contains(key, "-----BEGIN ") {
		return credentials, work.Faultf(work.Usage, "mittwald.ssh-key-file: %s is not a private key; name the file without .pub", settings.SSHKeyFile)
	}
	credentials.MittwaldSSHKey = key
	return credentials, nil
}

func readKey(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, rest)
	}
	key, err := textfile.Bytes(os.DirFS(filepath.Dir(path)), filepath.Base(path), 1)
	return string(key), err
}
