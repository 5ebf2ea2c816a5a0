package config

import "time"

// DDEV says what jobs may do with the site.
type DDEV struct {
	Verbs        []string `key:"verbs" help:"the ddev commands that the agent and the gate may call"`
	Dependencies []string `key:"dependencies" help:"git-ignored folders, such as vendor/, that are copied into Dagger's containers; by default ralph finds them from DDEV's docroot and composer_root"`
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
	Source     string        `key:"source" help:"the source of the baseline, the database that each story starts from: mittwald, file, current or none (default: current with DDEV, else none)"`
	File       string        `key:"file" help:"the gzipped SQL dump to import when db.source is file"`
	MaxAge     time.Duration `key:"max-age" help:"how long ralph reuses a baseline before it makes a new one"`
	Sanitize   []string      `key:"sanitize" help:"commands in the web container that remove personal data from an imported dump"`
	NoSanitize bool          `key:"no-sanitize" help:"do not remove personal data from an imported dump"`
	KeepUsers  []string      `key:"keep-users" help:"Drupal accounts that keep their names when the database is sanitised, for tests that log in by name"`
	Timeout    time.Duration `key:"timeout" help:"the time limit of one import, snapshot, restore or sanitising command"`
	Volatile   []string      `key:"volatile" help:"tables, such as caches, that ralph ignores when it decides whether the database has changed and must be restored"`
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
	DatabaseID  string `key:"database-id" help:"the id of a database to dump without drush; for that, mittwald's tool mw creates a temporary MySQL user on production"`
	SSHUser     string `key:"ssh-user" help:"the SSH user, if it is not the token's owner"`
	SSHKeyFile  string `key:"ssh-key-file" help:"the private key's file, used when MITTWALD_SSH_KEY is not set"`
	KnownHosts  string `key:"known-hosts" help:"known_hosts lines for the SSH server, which the dump job adds to its ~/.ssh/known_hosts"`
}
