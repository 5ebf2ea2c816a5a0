package ddev

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// accountsTable marks a Drupal, from version 8 on. What stands before it in a table's name is that site's prefix.
const accountsTable = "users_field_data"

// emptiedTables hold logs, pending work, or copies of what is sanitised elsewhere. Drupal runs without their rows.
var emptiedTables = []string{
	"batch", "cache_*", "flood", "history", "key_value_expire", "queue", "realname", "sessions", "users_data", "watchdog",
}

// drupalSite is one Drupal in the database.
type drupalSite struct {
	prefix string
	tables []string // without the prefix
	// lastUser is the highest user id in the dump. Later accounts were made by db.sanitize.
	lastUser int
}

// sanitize runs db.sanitize on the imported data, and then removes what `drush sql:sanitize` leaves behind.
func (s *Site) sanitize(ctx context.Context) error {
	sites, err := s.drupalSites(ctx)
	if err != nil {
		return err
	}
	var before, after []string
	for _, site := range sites {
		after = append(after, site.cleanUp(s.opts.DB.KeepUsers)...)
		// Drupal makes this table at the first login, and drush fails without it.
		if !slices.Contains(site.tables, "sessions") {
			before = append(before, "CREATE TABLE "+site.table("sessions")+" (sid INT);")
			after = append(after, "DROP TABLE "+site.table("sessions")+";")
		}
	}
	if err := s.execute(ctx, before); err != nil {
		return err
	}
	for _, line := range s.opts.DB.Sanitize {
		s.logf("sanitising: %s", line)
		if _, err := s.runSiteCode(ctx, line); err != nil {
			return err
		}
	}
	return s.execute(ctx, after)
}

func (s *Site) execute(ctx context.Context, statements []string) error {
	if len(statements) == 0 {
		return nil
	}
	_, err := s.query(ctx, strings.Join(statements, "\n"))
	return err
}

func (s *Site) drupalSites(ctx context.Context) ([]drupalSite, error) {
	if d, err := s.known(ctx); err != nil || d.postgres {
		s.logf("with PostgreSQL only db.sanitize runs; user names, logs, queues and caches stay unless it removes them")
		return nil, err
	}
	tables, err := s.query(ctx, "SHOW TABLES;")
	if err != nil {
		return nil, err
	}
	sites := findDrupal(tables)
	for i, site := range sites {
		rows, err := s.query(ctx, "SELECT COALESCE(MAX(uid), 0) FROM "+site.table(accountsTable)+";")
		if err == nil {
			sites[i].lastUser, err = strconv.Atoi(strings.Join(rows, ""))
		}
		if err != nil {
			return nil, err
		}
	}
	return sites, nil
}

func findDrupal(tables []string) []drupalSite {
	var sites []drupalSite
	for _, table := range tables {
		// A backup copy of the accounts has no key_value table beside it.
		prefix, found := strings.CutSuffix(table, accountsTable)
		if !found || !slices.Contains(tables, prefix+"key_value") {
			continue
		}
		site := drupalSite{prefix: prefix}
		for _, other := range tables {
			if name, ok := strings.CutPrefix(other, prefix); ok {
				site.tables = append(site.tables, name)
			}
		}
		sites = append(sites, site)
	}
	return sites
}

func (d drupalSite) table(name string) string { return quoteTable(d.prefix + name) }

// cleanUp returns the statements that empty the logs and caches, and replace people's names.
func (d drupalSite) cleanUp(keepUsers []string) []string {
	kept := []string{"''"}
	for _, name := range keepUsers {
		kept = append(kept, fmt.Sprintf("'%X'", name))
	}
	imported := fmt.Sprintf("uid BETWEEN 1 AND %d AND HEX(name) NOT IN (%s)", d.lastUser, strings.Join(kept, ", "))
	var statements []string
	for _, name := range d.tables {
		table := d.table(name)
		switch {
		case name == accountsTable:
			// Names are unique, and somebody may be called user7 already. No name holds a #.
			statements = append(statements,
				"UPDATE "+table+" SET name = CONCAT('#', uid) WHERE "+imported+";",
				"UPDATE "+table+" SET name = CONCAT('user', uid) WHERE name = CONCAT('#', uid);")
		case name == "comment_field_data":
			statements = append(statements, "UPDATE "+table+" SET name = IF(uid = 0, 'Anonymous', CONCAT('user', uid)), mail = NULL, homepage = NULL, hostname = NULL;")
		case name == "comment_entity_statistics":
			statements = append(statements, "UPDATE "+table+" SET last_comment_name = NULL;")
		case name == "path_alias" || name == "path_alias_revision":
			statements = append(statements, "DELETE FROM "+table+" WHERE path REGEXP '^/user/[0-9]+$';")
		case matchesAny(emptiedTables, name):
			statements = append(statements, "TRUNCATE TABLE "+table+";")
		}
	}
	return statements
}
