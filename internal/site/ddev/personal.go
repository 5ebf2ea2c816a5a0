package ddev

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/config"
)

const columnsQuery = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = DATABASE();"

// Tables and columns that usually hold personal data, by the words in their names.
var (
	personalTable = regexp.MustCompile(`(?i)(^|_)(submissions?|orders?|payments?|invoices?|shipments?|profiles?|customers?|subscribers?|` +
		`registrations?|bookings?|contacts?|messages?|authmap|oauth2?|login|civicrm)(_|$)`)
	personalColumn = regexp.MustCompile(`(?i)(^|_)(e?mail|(tele)?phone|telefon|mobile|ip|remote_addr|hostname|iban|` +
		`(first|last|given|family|sur|vor|nach)_?name|birth(day|date)?|geburtsdatum|address_line1)(_|$)`)
	// drush replaces the text in a user's fields, but not an address or a date.
	textColumn = regexp.MustCompile(`(?i)(mail|phone|telefon|mobile|name|iban)\w*_value$`)
)

// PersonalData is what a look at the names of tables and columns suggests.
type PersonalData struct {
	// Tables probably hold personal data that the agent can read.
	Tables []string
	// Sanitized says that stories get a sanitised dump. What sanitising covers is then left out of Tables.
	Sanitized bool
	// Unknown says that there is no table to go by, or no MySQL or MariaDB.
	Unknown bool
}

// PersonalData looks at the present database, whose tables stand for those of production. It reads no row.
func (s *Site) PersonalData(ctx context.Context) (PersonalData, error) {
	columns, err := s.query(ctx, columnsQuery)
	if err != nil && !failed(err) {
		return PersonalData{}, err
	}
	db := s.opts.DB
	found := PersonalData{
		Unknown:   err != nil || len(columns) == 0,
		Sanitized: (db.Source == config.SourceFile || db.Source == config.SourceMittwald) && !db.NoSanitize,
	}
	found.Tables = personalTables(columns, found.Sanitized, db.Sanitize)
	return found, nil
}

// personalTables takes rows of a table's and a column's name. A table that a command of db.sanitize names counts as dealt with.
func personalTables(columns []string, sanitized bool, commands []string) []string {
	var all []string
	for _, row := range columns {
		table, _, _ := strings.Cut(row, "\t")
		all = append(all, table)
	}
	slices.Sort(all)
	sites := findDrupal(slices.Compact(all))
	named := regexp.MustCompile(`\w+`).FindAllString(strings.Join(commands, " "), -1)
	var tables []string
	for _, row := range columns {
		table, column, _ := strings.Cut(row, "\t")
		covered := slices.Contains(named, table) || slices.ContainsFunc(sites, func(site drupalSite) bool { return site.covers(table, column) })
		if (personalTable.MatchString(table) || personalColumn.MatchString(column)) && (!sanitized || !covered) {
			tables = append(tables, table)
		}
	}
	slices.Sort(tables)
	return slices.Compact(tables)
}

// covers reports whether sanitising empties or replaces a column.
func (d drupalSite) covers(table, column string) bool {
	name, ok := strings.CutPrefix(table, d.prefix)
	return ok && (name == accountsTable || name == "comment_field_data" || matchesAny(emptiedTables, name) ||
		strings.HasPrefix(name, "user__") && textColumn.MatchString(column))
}
