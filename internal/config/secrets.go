package config

import (
	"regexp"
	"strings"
)

var (
	secretName = regexp.MustCompile(`(?i)(TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(^|_)(PASS|PAT|KEY|APIKEY|AUTH))($|_)`)
	// loginInURL leaves out DDEV's own, whose password is "db".
	loginInURL = regexp.MustCompile(`://([^/:@\s]*:[^/@\s]{5,})@`)
)

// shortestGuess keeps a test password such as "drupal" from being masked wherever that word stands.
const shortestGuess = 12

// LooksSecret reports whether a variable is named like a secret, or holds a URL with a password.
func LooksSecret(name, value string) bool {
	return secretName.MatchString(name) || loginInURL.MatchString(value)
}

// SecretsIn returns what looks secret in variables that ralph passes on without knowing them.
func SecretsIn(environ []string) []string {
	var secrets []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if secretName.MatchString(name) && len(value) >= shortestGuess {
			secrets = append(secrets, value)
		}
		if login := loginInURL.FindStringSubmatch(value); login != nil {
			secrets = append(secrets, login[1])
		}
	}
	return secrets
}
