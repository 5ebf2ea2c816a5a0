package ddev

import (
	"context"
	"strings"
)

// Configuration returns a digest for each item of Drupal's active configuration, by name.
// It is nil for another kind of site, and for a database that the run does not restore or cannot read.
func (s *Site) Configuration(ctx context.Context) (map[string]string, error) {
	if isDrupal, err := s.siteCommand(ctx, "", "drupal"); err != nil || isDrupal == "" || !s.borrowed {
		return nil, err
	}
	rows, err := s.query(ctx, "SELECT CONCAT_WS(':', NULLIF(collection, ''), name), MD5(data) FROM config;")
	if failed(err) {
		return nil, s.Healthy(ctx)
	}
	items := map[string]string{}
	for _, row := range rows {
		name, digest, _ := strings.Cut(row, "\t")
		items[name] = digest
	}
	return items, err
}
