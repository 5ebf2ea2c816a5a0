package config

import "time"

// DDEV says what jobs may do with the site.
type DDEV struct {
	Verbs        []string `key:"verbs" help:"the ddev commands that jobs may call"`
	Dependencies []string `key:"dependencies" help:"git-ignored folders that containers can read"`
}

func defaultDDEV() DDEV {
	return DDEV{
		Verbs:        []string{"exec", "drush", "composer", "php", "npm", "mysql", "logs", "describe"},
		Dependencies: []string{"vendor", "web/core", "web/modules/contrib", "web/themes/contrib"},
	}
}

// DB says which data the stories are built against.
type DB struct {
	Source string        `key:"source" help:"the baseline's data: mittwald, file, current or none (default: current with DDEV, else none)"`
	File   string        `key:"file" help:"the gzipped dump, for source file"`
	MaxAge time.Duration `key:"max-age" help:"reuse a baseline that is younger than this"`
}

func defaultDB() DB { return DB{} }

// Mittwald names the production site.
type Mittwald struct {
	AppID string `key:"app-id" help:"the app installation whose database is dumped"`
}
