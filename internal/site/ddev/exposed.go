package ddev

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"

	"ralph/internal/config"
)

// ExposedSecrets names, without their values, the secrets that a job can read through `ddev exec`.
// It does not start a stopped site.
func (s *Site) ExposedSecrets(ctx context.Context) ([]string, error) {
	if err := s.Healthy(ctx); err != nil || !s.exists {
		return nil, err
	}
	out, err := s.ask(ctx, call{args: inWeb("env", "-0")})
	if err != nil {
		return nil, err
	}
	found := secretsIn(config.Variables(strings.Split(out.stdout, "\x00")), "the web container's environment")
	dir := s.composerRoot()
	files := []string{".env", ".env.local", ".ddev/.env", ".ddev/.env.web"}
	if dir != "." {
		files = append(files, filepath.Join(dir, ".env"), filepath.Join(dir, ".env.local"))
	}
	for _, file := range files {
		data, _, _ := readStart(filepath.Join(s.opts.Root, file)) // most are not there
		if variables, err := godotenv.UnmarshalBytes(data); err == nil {
			found = append(found, secretsIn(variables, file)...)
		} else {
			found = append(found, file+" (its variables could not be read)")
		}
	}
	if _, err := os.Stat(filepath.Join(s.opts.Root, dir, "auth.json")); err == nil {
		found = append(found, "auth.json (Composer's credentials)")
	}
	if _, err = s.ask(ctx, call{args: inWeb("ssh-add", "-l")}); err == nil {
		found = append(found, "the SSH keys added with `ddev auth ssh`")
	} else if !failed(err) {
		return nil, err
	}
	return found, nil
}

func secretsIn(variables map[string]string, where string) []string {
	var found []string
	for name, value := range variables {
		// DDEV's own passwords are "db" and "root". The prefixes are Dagger's references to secrets.
		harmless := name == "SSH_AUTH_SOCK" || slices.Contains([]string{"", "db", "root"}, value) ||
			strings.HasPrefix(value, "env://") || strings.HasPrefix(value, "cmd://")
		if !harmless && config.LooksSecret(name, value) {
			found = append(found, name+" in "+where)
		}
	}
	slices.Sort(found)
	return found
}
