package ddevsim

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/text/jsonfile"
)

// sanitized is what drush sql:sanitize leaves of a mail address in the table users.
const sanitized = "user@localhost.localdomain"

type database interface {
	// run prints rows as `mysql --batch --skip-column-names` does.
	run(sql io.Reader, rows io.Writer) error
	dump(w io.Writer) error
	drop() error
	sanitize() error
}

func (p *project) database() database {
	if p.config.MariaDB != "" {
		return mariaDB(p.config.MariaDB)
	}
	return fileDB(p.path("db.json"))
}

// mariaDB is the socket of a real server.
type mariaDB string

func (m mariaDB) client(program string, in io.Reader, out io.Writer, args ...string) error {
	cmd := exec.Command(program, append([]string{"--no-defaults", "--socket=" + string(m), "--user=root"}, args...)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, os.Stderr
	return cmd.Run()
}

func (m mariaDB) run(sql io.Reader, rows io.Writer) error {
	return m.client("mariadb", sql, rows, "--batch", "--skip-column-names", "db")
}

func (m mariaDB) dump(w io.Writer) error { return m.client("mariadb-dump", nil, w, "db") }

func (m mariaDB) drop() error {
	return m.client("mariadb", nil, nil, "-e", "DROP DATABASE IF EXISTS db; CREATE DATABASE db")
}

func (m mariaDB) sanitize() error {
	return m.run(strings.NewReader("UPDATE users SET mail = '"+sanitized+"'"), io.Discard)
}

// fileDB is the path of a file of tables.
type fileDB string

// tables hold each row as the text between the brackets of its INSERT.
type tables map[string][]string

var (
	comment   = regexp.MustCompile(`(?m)^--.*$`)
	statement = regexp.MustCompile(`(?s)^(CREATE TABLE(?: IF NOT EXISTS)?|DROP TABLE|INSERT INTO|DELETE FROM|SELECT \* FROM) (\w+)(?: VALUES \((.*)\)| \(.*\))?$`)
	mail      = regexp.MustCompile(`[\w.+-]+@[\w.-]+`)
)

func (f fileDB) with(use func(tables) error) error {
	db, before := tables{}, tables{}
	if err := errors.Join(jsonfile.ReadIfThere(string(f), &db), jsonfile.ReadIfThere(string(f), &before)); err != nil {
		return err
	}
	err := use(db)
	if maps.EqualFunc(db, before, slices.Equal) {
		return err
	}
	return errors.Join(err, jsonfile.Write(string(f), db, 0o644))
}

func (f fileDB) run(sql io.Reader, rows io.Writer) error {
	text, err := io.ReadAll(sql)
	if err != nil {
		return err
	}
	return f.with(func(db tables) error {
		for one := range strings.SplitSeq(comment.ReplaceAllString(string(text), ""), ";") {
			lines, err := db.execute(strings.TrimSpace(strings.ReplaceAll(one, "`", "")))
			if err != nil {
				return err
			}
			for _, line := range lines {
				fmt.Fprintln(rows, line)
			}
		}
		return nil
	})
}

func (db tables) execute(sql string) ([]string, error) {
	if names, ok := strings.CutPrefix(sql, "CHECKSUM TABLE "); ok {
		var sums []string
		for name := range strings.SplitSeq(names, ", ") {
			sums = append(sums, fmt.Sprintf("db.%s\t%d", name, crc32.ChecksumIEEE([]byte(strings.Join(db[name], "\n")))))
		}
		return sums, nil
	}
	parts := statement.FindStringSubmatch(sql)
	switch {
	case sql == "SELECT DATABASE()":
		return []string{"db"}, nil
	case sql == "SHOW TABLES":
		return slices.Sorted(maps.Keys(db)), nil
	case sql == "" || strings.Contains(sql, " FROM information_schema."):
		return nil, nil
	case parts == nil:
		return nil, fmt.Errorf("ERROR 1064 (42000): ddevsim does not know the statement %q", sql)
	}
	verb, name := parts[1], parts[2]
	if _, known := db[name]; !known && !strings.HasPrefix(verb, "CREATE") {
		return nil, fmt.Errorf("ERROR 1146 (42S02): Table 'db.%s' doesn't exist", name)
	}
	switch verb {
	case "SELECT * FROM":
		return db[name], nil
	case "INSERT INTO":
		db[name] = append(db[name], strings.ReplaceAll(parts[3], "'", ""))
	case "DELETE FROM":
		db[name] = nil
	case "DROP TABLE":
		delete(db, name)
	default:
		db[name] = slices.Clone(db[name])
	}
	return nil, nil
}

func (f fileDB) dump(w io.Writer) error {
	return f.with(func(db tables) error {
		for _, name := range slices.Sorted(maps.Keys(db)) {
			fmt.Fprintf(w, "CREATE TABLE %s;\n", name)
			for _, row := range db[name] {
				fmt.Fprintf(w, "INSERT INTO %s VALUES (%s);\n", name, row)
			}
		}
		return nil
	})
}

func (f fileDB) drop() error { return os.RemoveAll(string(f)) }

func (f fileDB) sanitize() error {
	return f.with(func(db tables) error {
		for i, row := range db["users"] {
			db["users"][i] = mail.ReplaceAllString(row, sanitized)
		}
		return nil
	})
}
