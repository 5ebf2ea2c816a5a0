package report

import (
	"encoding/base64"
	"html/template"
	"io"
	"net/http"
	"os"
	"path"
	"strings"

	"ralph/internal/journal"
)

// What one page takes in, in bytes unless the name says otherwise.
const (
	maxText       = 8000 // characters of one quoted text
	maxDiff       = 256 << 10
	maxDiffLines  = 2000
	maxLog        = 32 << 10
	maxImage      = 4 << 20
	maxShots      = 12 // for one call
	maxPageText   = 6 << 20
	maxPageImages = 24 << 20
)

// pageFiles reads artifacts for a page until the page is full. A file that is
// gone is no error, since old artifacts are pruned.
type pageFiles struct {
	root         string
	text, images int64
}

type excerpt struct{ Name, Text string }

// screenshot has no Data when the file was left out.
type screenshot struct {
	Name string
	Data template.URL
}

type diff struct {
	Name                  string // of its artifact
	Lines                 []diffLine
	Files, Added, Removed int
	Cut                   bool
}

type diffLine struct{ Class, Text string }

func newPageFiles(home journal.Home) *pageFiles {
	return &pageFiles{root: home.Artifacts(""), text: maxPageText, images: maxPageImages}
}

// folderOf returns where a step's artifacts are, below the folder of all runs.
func folderOf(run, dir string) string {
	if dir == "" {
		return ""
	}
	return path.Join(run, dir)
}

// read returns up to limit bytes from a file's start or end, and the file's size.
// Agents fill these folders, so a link or a pipe is not read.
func (s *pageFiles) read(name string, limit int64, fromEnd bool) ([]byte, int64) {
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return nil, 0
	}
	defer root.Close()
	info, err := root.Lstat(name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, 0
	}
	defer file.Close()
	var start int64
	if fromEnd {
		start = max(0, info.Size()-limit)
	}
	data, _ := io.ReadAll(io.NewSectionReader(file, start, limit)) // what could be read is shown
	return data, info.Size()
}

func (s *pageFiles) tail(folder, name string) string {
	data, size := s.read(path.Join(folder, name), min(maxLog, s.text), true)
	s.text -= int64(len(data))
	if len(data) > 0 && int64(len(data)) < size {
		return "[only the end is shown]\n" + string(data)
	}
	return string(data)
}

func (s *pageFiles) diff(folder, name string) *diff {
	data, size := s.read(path.Join(folder, name), min(maxDiff, s.text), false)
	if size == 0 {
		return nil
	}
	s.text -= int64(len(data))
	d := parseDiff(string(data))
	d.Name, d.Cut = name, d.Cut || int64(len(data)) < size
	return d
}

func (s *pageFiles) screenshots(folder string) []screenshot {
	if folder == "" {
		return nil
	}
	dir := path.Join(folder, "screenshots")
	entries, _ := os.ReadDir(path.Join(s.root, dir)) // most calls have none
	var shots []screenshot
	for _, entry := range entries[:min(len(entries), maxShots)] {
		shot := screenshot{Name: entry.Name()}
		data, size := s.read(path.Join(dir, entry.Name()), min(maxImage, s.images), false)
		// The content decides, and never says SVG, which could hold a script.
		if kind := http.DetectContentType(data); strings.HasPrefix(kind, "image/") && int64(len(data)) == size {
			s.images -= size
			shot.Data = template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(data))
		}
		shots = append(shots, shot)
	}
	return shots
}
