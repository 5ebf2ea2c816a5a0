package hub

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/google/renameio/v2"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rendering "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
)

const (
	// maxPage leaves room for screenshots that are embedded as data URLs.
	maxPage = 16 << 20
	// maxMarkdownNesting bounds quotes and lists. The HTML parser has its own limit, of 512 elements.
	maxMarkdownNesting = 100
	// maxBrackets is per paragraph. The time to parse links grows with its square.
	maxBrackets   = 2000
	byteOrderMark = "\ufeff"
)

// page is a file's exact bytes. Its name says whether they are HTML or Markdown.
type page struct{ name, source string }

func (p page) markdown() bool {
	ext := strings.ToLower(path.Ext(p.name))
	return ext == ".md" || ext == ".markdown"
}

func readPage(files fs.FS, name string) (page, error) {
	info, err := fs.Lstat(files, name)
	switch {
	case err != nil:
		return page{}, fmt.Errorf("cannot read %s: %w", name, err)
	case !info.Mode().IsRegular():
		return page{}, unfitf("%s is a link or a folder; put the page itself there", name)
	case info.Size() > maxPage:
		return page{}, unfitf("%s is larger than %d MiB; move its images or old notes out", name, maxPage>>20)
	}
	source, err := fs.ReadFile(files, name)
	if err != nil {
		return page{}, fmt.Errorf("cannot read %s: %w", name, err)
	}
	p := page{name, string(source)}
	if bytes.IndexByte(source, 0) >= 0 || !utf8.Valid(source) && (p.markdown() || legacyEncoding(p.source) == nil) {
		return page{}, unfitf("%s is not UTF-8 text; save it as UTF-8", name)
	}
	return p, nil
}

var declaresCharset = regexp.MustCompile(`(?i)<meta[^>]+charset`)

// legacyEncoding returns the encoding that HTML declares when it is not UTF-8, such as Word's windows-1252. Else it returns nil.
func legacyEncoding(source string) encoding.Encoding {
	if utf8.ValidString(source) || !declaresCharset.MatchString(source) {
		return nil
	}
	if _, name, _ := charset.DetermineEncoding([]byte(source), ""); !strings.HasPrefix(name, "utf-") {
		found, _ := charset.Lookup(name)
		return found
	}
	return nil
}

// text returns the source as UTF-8.
func (p page) text() string {
	if legacy := legacyEncoding(p.source); legacy != nil {
		text, _ := legacy.NewDecoder().String(p.source) // a byte with no meaning becomes U+FFFD
		return text
	}
	return p.source
}

// edit replaces a file of the checkout, in one step, by what change makes of it. A missing file starts as fresh.
func edit(root *os.Root, name, fresh string, change func(page) string) error {
	before, err := readPage(root.FS(), name)
	missing := errors.Is(err, fs.ErrNotExist)
	if missing {
		before = page{name, fresh}
	} else if err != nil {
		return err
	}
	after := change(before)
	if after == before.source && !missing {
		return nil
	}
	if err = root.MkdirAll(path.Dir(name), 0o755); err == nil {
		err = renameio.WriteFile(name, []byte(after), 0o644, renameio.WithRoot(root))
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", name, err)
	}
	return nil
}

// markdown lets raw HTML through, since its output is only parsed and never shown.
var markdown = goldmark.New(
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.TaskList),
	goldmark.WithRendererOptions(rendering.WithUnsafe()),
)

var (
	deepMarkdown = regexp.MustCompile(fmt.Sprintf(`(?m)^(?:(?:[ \t]*%[1]s){%[2]d}|[ \t]{%[3]d,}%[1]s)`,
		`(?:>|[-+*][ \t]|\d+[.)][ \t])`, maxMarkdownNesting+1, 2*maxMarkdownNesting))
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// checkMarkdown refuses what would keep the parser busy for minutes.
func checkMarkdown(name, source string) error {
	if deepMarkdown.MatchString(source) {
		return unfitf("%s nests lists or quotes more than %d deep", name, maxMarkdownNesting)
	}
	for paragraph := range strings.SplitSeq(source, "\n\n") {
		if strings.Count(paragraph, "[")-strings.Count(paragraph, `\[`) > maxBrackets {
			return unfitf("%s has more than %d brackets with no empty line between them; put such data in a file of its own", name, maxBrackets)
		}
	}
	return nil
}

// parse gives HTML and Markdown the same tree, so that one reader serves both.
func (p page) parse() (tree *html.Node, err error) {
	source := lineEnds.Replace(strings.TrimPrefix(p.text(), byteOrderMark))
	if p.markdown() {
		if source, err = renderMarkdown(markdown, p.name, source); err != nil {
			return nil, err
		}
	}
	return parseHTML(p.name, source)
}

func renderMarkdown(dialect goldmark.Markdown, name, source string) (string, error) {
	if err := checkMarkdown(name, source); err != nil {
		return "", err
	}
	var rendered strings.Builder
	if err := dialect.Convert([]byte(source), &rendered); err != nil {
		return "", unfitf("%s: %v", name, err)
	}
	return rendered.String(), nil
}

// parseHTML returns the page as a reader understands it: without what is struck through, and with its lists as lists.
func parseHTML(name, source string) (*html.Node, error) {
	tree, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return nil, unfitf("%s: %v", name, err)
	}
	if err := dropStruck(name, tree); err != nil {
		return nil, err
	}
	reshape(tree, false)
	return tree, nil
}

// split parses the page without ralph's notes, and returns those as text, oldest first.
// Kept apart, nothing that an agent noted can pass for a row of the QA plan.
func (p page) split() (own *html.Node, notes []string, err error) {
	text := p.text()
	for _, block := range noteBlock.FindAllString(text, -1) {
		tree, err := page{p.name, block}.parse()
		if err != nil {
			return nil, nil, err
		}
		notes = append(notes, plainText(tree))
	}
	own, err = page{p.name, noteBlock.ReplaceAllString(text, "")}.parse()
	return own, notes, err
}
