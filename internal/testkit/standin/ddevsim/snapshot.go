package ddevsim

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const snapshotSuffix = "-mariadb_10.11.gz"

func (p *project) snapshotFile(name string) string {
	return filepath.Join(p.Root, ".ddev", "db_snapshots", name+snapshotSuffix)
}

func (p *project) snapshot(flags *flag.FlagSet, args []string, asJSON *bool) error {
	name := stringFlag(flags, "n", "name")
	list, cleanup := boolFlag(flags, "l", "list"), boolFlag(flags, "C", "cleanup")
	boolFlag(flags, "y", "yes")
	positional, err := interspersed(flags, args)
	if err != nil {
		return err
	}
	if len(positional) == 2 && positional[0] == "restore" {
		if err := p.replaceDB(p.snapshotFile(positional[1])); err != nil {
			return fmt.Errorf("failed to restore snapshot %s: %w", positional[1], err)
		}
		return p.start()
	}
	if err := p.requested(positional); err != nil {
		return err
	}
	all, _ := filepath.Glob(p.snapshotFile("*"))
	switch {
	case *list:
		return p.listSnapshots(all, *asJSON)
	case *cleanup && *name != "":
		return os.Remove(p.snapshotFile(*name))
	case *cleanup:
		for _, file := range all {
			err = errors.Join(err, os.Remove(file))
		}
		return err
	}
	if *name == "" {
		*name = p.Name + "_" + time.Now().Format("20060102150405")
	}
	if err := p.takeSnapshot(*name); err != nil {
		fmt.Fprintf(os.Stderr, "Failed to snapshot %s: %v\n", p.Name, err)
	}
	return nil
}

func (p *project) listSnapshots(files []string, asJSON bool) error {
	type entry struct{ Name string }
	var entries []entry
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), snapshotSuffix)
		entries = append(entries, entry{name})
		if !asJSON {
			fmt.Println(name)
		}
	}
	if !asJSON {
		return nil
	}
	return printRaw(map[string][]entry{p.Name: entries})
}

func (p *project) takeSnapshot(name string) error {
	file := p.snapshotFile(name)
	if exists(file) {
		return fmt.Errorf("snapshot %s already exists", name)
	}
	if p.config.SnapshotFails {
		return errors.New("mariabackup: no space left on device")
	}
	if err := p.ensureRunning(); err != nil {
		return err
	}
	var data bytes.Buffer
	zip := gzip.NewWriter(&data)
	if err := errors.Join(p.database().dump(zip), zip.Close(), os.MkdirAll(filepath.Dir(file), 0o755)); err != nil {
		return err
	}
	return os.WriteFile(file, data.Bytes(), 0o644)
}

func (p *project) importDB(flags *flag.FlagSet, args []string) error {
	file := stringFlag(flags, "f", "file")
	boolFlag(flags, "no-progress")
	return p.withProjectName(flags, args, func() error {
		// As in DDEV, a signal leaves this copy behind.
		unpacked, err := os.MkdirTemp(filepath.Join(p.Root, ".ddev"), ".importdb")
		if err != nil {
			return err
		}
		defer os.RemoveAll(unpacked)
		err = errors.Join(p.ensureRunning(), exec.Command("cp", *file, unpacked).Run(), p.replaceDB(*file))
		if p.config.OnImport != "" {
			err = errors.Join(err, exec.Command("sh", "-c", p.config.OnImport).Run())
		}
		p.hook("post-import-db")
		return err
	})
}

// replaceDB drops the database before it knows whether the file is any good, and goes by its suffix.
func (p *project) replaceDB(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	db := p.database()
	if err := errors.Join(os.MkdirAll(p.path(), 0o755), db.drop()); err != nil {
		return err
	}
	var sql io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if sql, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	return db.run(sql, io.Discard)
}
