package ddev

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
)

// state is what the database holds, as two digests. Both are empty when it cannot be observed.
type state struct {
	All  string `json:"all,omitempty"`
	Data string `json:"data,omitempty"` // without the volatile tables
	// Empty is set when there is no table at all.
	Empty bool `json:"empty,omitempty"`
}

// same reports whether two digests are known and equal. In doubt, a restore is never skipped.
func same(a, b string) bool { return a != "" && a == b }

// Each row starts with the name of its table. CHECKSUM TABLE covers only rows, and these cover the schema.
const schemaQuery = `
SELECT table_name, column_name, ordinal_position, column_type, is_nullable, column_default FROM information_schema.columns WHERE table_schema = DATABASE();
SELECT table_name, index_name, seq_in_index, column_name, non_unique FROM information_schema.statistics WHERE table_schema = DATABASE();
SELECT table_name, 'next id', auto_increment FROM information_schema.tables WHERE table_schema = DATABASE();
SELECT table_name, view_definition FROM information_schema.views WHERE table_schema = DATABASE();
SELECT event_object_table, trigger_name, action_statement FROM information_schema.triggers WHERE trigger_schema = DATABASE();
SELECT routine_name, routine_definition FROM information_schema.routines WHERE routine_schema = DATABASE();
`

// observe asks the server itself, and so sees a write by any way: drush, a test or the browser.
// A database that does not answer as MySQL does has the zero state.
func (s *Site) observe(ctx context.Context) (state, error) {
	rows, err := s.query(ctx, "SHOW TABLES;")
	if err == nil && len(rows) == 0 {
		return state{All: "empty", Data: "empty", Empty: true}, nil
	}
	if err == nil {
		for i, table := range rows {
			rows[i] = quoteTable(table)
		}
		rows, err = s.query(ctx, "CHECKSUM TABLE "+strings.Join(rows, ", ")+";"+schemaQuery)
	}
	if failed(err) {
		s.warnOnce.Do(func() {
			s.logf("ralph cannot tell whether the database has changed, so it restores the database every time: %v", err)
		})
		return state{}, s.Healthy(ctx)
	}
	if err != nil {
		return state{}, err
	}
	return digestRows(rows, s.opts.DB.Volatile), nil
}

// query first has the server name the database, so that a query which never
// arrived is not taken for one with no rows, and a full database for an empty one.
func (s *Site) query(ctx context.Context, sql string) ([]string, error) {
	c := call{args: inDB("mysql", "--batch", "--skip-column-names", "db"), stdin: strings.NewReader("SELECT DATABASE();" + sql), limit: s.opts.DB.Timeout}
	out, err := s.ask(ctx, c)
	_, rows, answered := strings.Cut("\n"+out.stdout, "\ndb\n")
	if err == nil && !answered {
		err = &exitError{c.args, "it gave no answer"}
	}
	return strings.FieldsFunc(rows, func(r rune) bool { return r == '\n' }), err
}

func digestRows(rows, volatile []string) state {
	all, data := sha256.New(), sha256.New()
	for _, row := range slices.Sorted(slices.Values(rows)) {
		table, _, _ := strings.Cut(strings.TrimPrefix(row, "db."), "\t")
		fmt.Fprintln(all, row)
		if !matchesAny(volatile, table) {
			fmt.Fprintln(data, row)
		}
	}
	return state{All: fmt.Sprintf("%x", all.Sum(nil)), Data: fmt.Sprintf("%x", data.Sum(nil))}
}

func matchesAny(patterns []string, table string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, table) // a broken pattern matches nothing
		return matched
	})
}

func quoteTable(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }
