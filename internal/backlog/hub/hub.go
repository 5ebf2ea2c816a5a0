// Package hub owns the pages that hold what is known about a tracker's story: its hub with the
// QA plan and the implementation notes, the refactoring pool, and the reviewers'
// calibration. People write these pages, so an edit only ever inserts bytes.
package hub

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"ralph/internal/config"
	"ralph/internal/work"
)

// What one page may add to a prompt, in bytes.
const (
	maxHubText     = 24_000
	maxNotesText   = 12_000
	maxLessonsText = 8_000
)

// Records reads and writes the pages of one checkout.
type Records struct {
	// Numbered lets the name of a GitHub issue's hub start with its number alone.
	Numbered bool

	checkout string
	paths    config.Memory
}

// New returns the records of the checkout in the given folder.
func New(checkout string, paths config.Memory) *Records {
	return &Records{checkout: checkout, paths: cleaned(paths)}
}

func cleaned(paths config.Memory) config.Memory {
	paths.Hubs, paths.Pool, paths.Calibration = path.Clean(paths.Hubs), path.Clean(paths.Pool), path.Clean(paths.Calibration)
	return paths
}

var globSyntax = regexp.MustCompile(`[*?\[\]{}\\]`)

// Protected returns the patterns of the paths that only people and the runner may change.
func Protected(paths config.Memory) []string {
	paths = cleaned(paths)
	literal := func(name string) string { return globSyntax.ReplaceAllString(name, `\$0`) }
	return []string{
		path.Join(literal(paths.Hubs), "**"), literal(paths.Pool),
		path.Join(literal(poolFolder(paths.Pool)), "**"), literal(paths.Calibration),
	}
}

// Hub is a story's page as ralph understands it.
type Hub struct {
	Path   string
	QAPlan []work.QARow
	// Ignored says, for each row that is not in QAPlan, why.
	Ignored []string
	// Unfit says why the hub gives no QA plan.
	Unfit string

	fault hubFault
	text  string
	notes []string
}

// hubFault is the kind of thing that makes a hub unfit.
type hubFault int

const (
	unreadable   hubFault = iota + 1
	noPlan                // there is no hub, or it has no such section
	unusablePlan          // the section has no row to follow, or too many
)

// Brief reads the story's QA plan, its hub, its notes and the calibration. The plan is the hub's, or else the description's.
func (r *Records) Brief(files fs.FS, story work.Story) (work.Brief, error) {
	hub, err := r.Find(files, story.Key)
	if err != nil {
		return work.Brief{}, err
	}
	notes, err := r.separateNotes(files, story.Key)
	if err != nil {
		return work.Brief{}, err
	}
	brief := work.Brief{
		Skip: hub.Unfit, HubPath: hub.Path, Hub: hub.text, QAPlan: hub.QAPlan, QASource: hub.Path,
		Notes: newest(append(notes, hub.notes...), maxNotesText),
	}
	if hub.fault == noPlan {
		rows, cause := planFromDescription(story)
		brief.QAPlan, brief.QASource, brief.Skip = rows, descriptionName(story.Key), hub.Unfit+"; "+cause
	}
	if len(brief.QAPlan) > 0 || hub.fault != unreadable && r.paths.QAPlan == config.QAPlanOptional {
		brief.Skip = ""
	}
	brief.Calibration, err = Calibration(files, r.paths)
	return brief, err
}

// Find reads the hub of the story with the given key. What its author must mend is in Hub.Unfit, not an error.
func (r *Records) Find(files fs.FS, key string) (Hub, error) {
	name, err := r.locate(files, key)
	if err != nil {
		return unfitHub("", err)
	}
	if name == "" {
		return Hub{Unfit: fmt.Sprintf("there is no hub %s-*.html or .md", path.Join(r.paths.Hubs, key)), fault: noPlan}, nil
	}
	return Read(files, name)
}

// Read reads the hub in the named file.
func Read(files fs.FS, name string) (Hub, error) {
	source, err := readPage(files, name)
	if err != nil {
		return unfitHub(name, err)
	}
	own, notes, err := source.split()
	if err != nil {
		return unfitHub(name, err)
	}
	plan := readPlan(own)
	hub := Hub{
		Path: name, QAPlan: plan.rows, Ignored: plan.ignored,
		text: shortened(plainText(own), maxHubText), notes: notes,
	}
	if cause := plan.cause(); cause != "" {
		hub.QAPlan, hub.Unfit, hub.fault = nil, name+": "+cause, unusablePlan
	}
	if !plan.found {
		hub.fault = noPlan
	}
	return hub, nil
}

// unfit is a fault in a page, which its author can mend.
type unfit string

func (u unfit) Error() string { return string(u) }

func unfitf(format string, args ...any) error {
	return &work.Fault{Kind: work.Usage, Err: unfit(fmt.Sprintf(format, args...))}
}

func unfitHub(name string, err error) (Hub, error) {
	if cause, ok := errors.AsType[unfit](err); ok {
		return Hub{Path: name, Unfit: string(cause), fault: unreadable}, nil
	}
	return Hub{}, err
}

// The key ends at a separator, so that SHOP-1 never takes the hub of SHOP-12.
var hubName = regexp.MustCompile(`(?i)^([a-z][a-z0-9_]*-\d+)([-_. ].*)?\.(html?|md|markdown)$`)

// hubs returns the paths in the folder of hubs, by story key.
func (r *Records) hubs(files fs.FS) (map[string][]string, error) {
	entries, err := fs.ReadDir(files, r.paths.Hubs)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, work.Faultf(work.Usage, "cannot list the hubs in %s: %w; the setting hubs must name a folder inside the repository", r.paths.Hubs, err)
	}
	byKey := map[string][]string{}
	for _, entry := range entries {
		name := entry.Name()
		if r.Numbered && name[0] >= '1' && name[0] <= '9' {
			name = work.GitHubKeyPrefix + name
		}
		if match := hubName.FindStringSubmatch(name); match != nil && !entry.IsDir() {
			key := strings.ToUpper(match[1])
			byKey[key] = append(byKey[key], path.Join(r.paths.Hubs, entry.Name()))
		}
	}
	return byKey, nil
}

// Keys returns the keys of the stories that have a hub, sorted.
func (r *Records) Keys(files fs.FS) ([]string, error) {
	byKey, err := r.hubs(files)
	return slices.Sorted(maps.Keys(byKey)), err
}

// locate returns the path of the story's hub, or "" when it has none.
func (r *Records) locate(files fs.FS, key string) (string, error) {
	byKey, err := r.hubs(files)
	names := byKey[strings.ToUpper(key)]
	switch {
	case err != nil || len(names) == 0:
		return "", err
	case len(names) > 1:
		return "", unfitf("%s has more than one hub: %s; keep one", key, strings.Join(names, " and "))
	}
	return names[0], nil
}

// Files names nothing, since Protected covers every page.
func (*Records) Files() []work.OwnFile { return nil }

// Open has nothing to prepare: people write the hub.
func (*Records) Open(context.Context, work.Story) error { return nil }
