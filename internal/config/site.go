package config

import "time"

// DDEV says what jobs may do with the site.
type DDEV struct {
	Verbs        []string `key:"verbs" help:"the ddev commands that the agent and the gate may call"`
	Dependencies []string `key:"dependencies" help:"git-ignored folders that containers can read; the default ones follow DDEV's docroot and composer_root"`
	Rebuild      string   `key:"rebuild" help:"the command in the web container that rebuilds the caches (default for Drupal: drush cr)"`
	Login        string   `key:"login" help:"the command in the web container that prints a login link (default for Drupal: drush uli)"`
}

func defaultDDEV() DDEV {
	return DDEV{
		Verbs:        []string{"exec", "drush", "composer", "php", "npm", "mysql", "logs", "describe"},
		Dependencies: []string{"vendor", "web/core", "web/modules/contrib", "web/themes/contrib"},
	}
}

// The values of DB.Source.
const (
	SourceMittwald = "mittwald"
	SourceFile     = "file"
	SourceCurrent  = "current"
	SourceNone     = "none"
)

// DB says which data the stories are built against.
type DB struct {
	Source     string        `key:"source" help:"where the baseline database, which each story starts from, comes from: mittwald, file, current or none (default: current with DDEV, else none)"`
	File       string        `key:"file" help:"the gzipped dump, for source file"`
	MaxAge     time.Duration `key:"max-age" help:"reuse a baseline that is younger than this"`
	Sanitize   []string      `key:"sanitize" help:"commands in the web container that remove personal data from an imported dump"`
	NoSanitize bool          `key:"no-sanitize" help:"use an imported dump as it is"`
	KeepUsers  []string      `key:"keep-users" help:"Drupal accounts that keep their names when the database is sanitised, for tests that log in by name"`
	Timeout    time.Duration `key:"timeout" help:"the time limit of one import, snapshot, restore or sanitising command"`
	Volatile   []string      `key:"volatile" help:"tables, such as caches, whose changes do not cause the database to be restored"`
	Snapshot   string        `key:"snapshot" help:"the snapshot that bootstrap restores (default: the newest baseline)"`
}

func defaultDB() DB {
	return DB{
		Sanitize:  []string{"drush sql:sanitize -y"},
		KeepUsers: []string{"admin"},
		Timeout:   2 * time.Hour,
		Volatile:  []string{"cache", "cache_*", "cachetags", "semaphore", "sessions", "watchdog"},
	}
}

// Mittwald names the production site.
type Mittwald struct {
	AppID       string `key:"app-id" help:"the app installation whose database is dumped"`
	DumpCommand string `key:"dump-command" help:"the command on the server that prints the gzipped dump (default: vendor/bin/drush sql:dump --gzip)"`
	DatabaseID  string `key:"database-id" help:"dump this database without drush; mw creates a temporary MySQL user on production for it"`
	SSHUser     string `key:"ssh-user" help:"the SSH user, if it is not the token's owner"`
	SSHKeyFile  string `key:"ssh-key-file" help:"the private key's file, used when MITTWALD_SSH_KEY is not set"`
	KnownHosts  string `key:"known-hosts" help:"known_hosts lines for the SSH server, which the dump job adds to its ~/.ssh/known_hosts"`
}
