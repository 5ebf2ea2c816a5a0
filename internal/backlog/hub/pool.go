package hub

import (
	"errors"
	"fmt"
	"html"
	"io/fs"
	"net/url"
	"os"
	"path"
	"strings"

	"ralph/internal/work"
)

// Branches that add different lines to one place in a file conflict, and GitHub
// runs no merge driver. So each story's finds go to a file of its own, beside the
// pool's page. The page only ever gains a view of that folder, the same bytes on
// every branch, which git merges cleanly even when each branch created the page.

const poolMarker = "<!-- ralph:pool -->"

func poolFolder(pool string) string {
	if ext := path.Ext(pool); ext != "" {
		return strings.TrimSuffix(pool, ext)
	}
	return pool + ".d"
}

// freshPage is the source of a page with only a title.
func freshPage(name, title string) string {
	if (page{name: name}).markdown() {
		return "# " + escapeMarkdown(title) + "\n"
	}
	return fmt.Sprintf("<!doctype html>\n<html>\n<head>\n<meta charset=\"utf-8\">\n<title>%[1]s</title>\n</head>\n<body>\n<h1>%[1]s</h1>\n</body>\n</html>\n",
		html.EscapeString(title))
}

// withFolderView puts the view under the page's title, away from the end, where people append.
func withFolderView(p page) string {
	if strings.Contains(p.source, poolMarker) {
		return p.source
	}
	folder := "./" + url.PathEscape(path.Base(poolFolder(p.name))) + "/"
	const hint = "Each story adds its refactoring ideas to a file of its own in %s. %s copies those of merged stories into this page."
	if p.markdown() {
		view := fmt.Sprintf(hint, "[this folder]("+folder+")", "`ralph hub pool --collect`")
		return insert(p.source, len(p.source), "\n"+poolMarker+"\n\n"+view+"\n")
	}
	folder = html.EscapeString(folder)
	view := fmt.Sprintf("%s\n<p>"+hint+"</p>\n<iframe src=\"%s\" title=\"Finds by story\" width=\"100%%\" height=\"480\"></iframe>\n",
		poolMarker, `<a href="`+folder+`">this folder</a>`, "<code>ralph hub pool --collect</code>", folder)
	return insert(p.source, titleEnd(p.source), view)
}

func (r *Records) freshPool() string { return freshPage(r.paths.Pool, "Refactoring pool") }

func (r *Records) addFinds(root *os.Root, story work.Story, entry work.Entry) error {
	finds := note{id: story.Key + "\n" + entry.ID, title: noteTitle(story, entry), lists: []list{{items: entry.Refactorings}}}
	if finds.empty() {
		return nil
	}
	name := path.Join(poolFolder(r.paths.Pool), url.PathEscape(story.Key)+path.Ext(r.paths.Pool))
	fresh := freshPage(name, storyTitle(story))
	if err := edit(root, name, fresh, func(p page) string { return findsSection.add(p, finds) }); err != nil {
		return err
	}
	return edit(root, r.paths.Pool, r.freshPool(), withFolderView)
}

// storyFinds returns the files of the pool's folder.
func (r *Records) storyFinds(files fs.FS) ([]page, error) {
	folder := poolFolder(r.paths.Pool)
	entries, err := fs.ReadDir(files, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot list the refactoring pool: %w", err)
	}
	var pages []page
	for _, entry := range entries {
		if path.Ext(entry.Name()) != path.Ext(r.paths.Pool) {
			continue
		}
		p, err := readPage(files, path.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		pages = append(pages, p)
	}
	return pages, nil
}

// Finds returns every story's finds as text, one for each file of the pool's folder.
func (r *Records) Finds(files fs.FS) ([]string, error) {
	pages, err := r.storyFinds(files)
	if err != nil {
		return nil, err
	}
	var texts []string
	for _, p := range pages {
		tree, err := p.parse()
		if err != nil {
			return nil, err
		}
		texts = append(texts, plainText(tree))
	}
	return texts, nil
}

// Collect copies the finds that the pool's page lacks into it, and returns how
// many entries those were. It is for the base branch, where no other branch can conflict with it.
func (r *Records) Collect() (added int, err error) {
	err = r.inCheckout(func(root *os.Root) error {
		pages, err := r.storyFinds(root.FS())
		if err != nil || len(pages) == 0 {
			return err
		}
		return edit(root, r.paths.Pool, r.freshPool(), func(pool page) string {
			pool.source = withFolderView(pool)
			var missing strings.Builder
			for _, p := range pages {
				for _, block := range noteBlock.FindAllString(lineEnds.Replace(p.source), -1) {
					if marker, _, _ := strings.Cut(block, "\n"); !strings.Contains(pool.source, marker) {
						missing.WriteString(block + "\n")
						added++
					}
				}
			}
			return findsSection.append(pool, missing.String())
		})
	})
	return added, err
}
