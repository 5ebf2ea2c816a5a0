package hub

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Word processors save a list as paragraphs that start with a bullet, or as flat lists that only look nested,
// and people type bullets themselves. This file gives all of those the shape of a plain, nested <ul>.

// indentStep is the indent of one level of a list, in points.
const indentStep = 36

// continues is the attribute of a paragraph that was a later line of the one before it.
const continues = "ralph-continues"

var (
	// The last range holds the bullets of the fonts Symbol and Wingdings.
	typedBullet = regexp.MustCompile(`^[\s\x{a0}]*([-–*•·▪◦●○■‣☐\x{f000}-\x{f0ff}]|\d{1,3}[.)])([\s\x{a0}]+|$)`)
	// With a hanging indent, Word's other bullets and numbers are safe to take for such.
	wordBullet  = regexp.MustCompile(`^[\s\x{a0}]*(\S|\(?\w{1,4}[.)]|\d+(\.\d+)+\.?)[\s\x{a0}]*$`)
	wordLevel   = regexp.MustCompile(`level(\d)`)
	googleLevel = regexp.MustCompile(`\blst-kix_\S+-(\d)\b`)
	length      = regexp.MustCompile(`^([\d.]+)([a-z]+)$`)
	// Word turns a typed --> or ==> into a letter that only the font Wingdings shows as an arrow.
	wingdingsArrows = strings.NewReplacer("à", "→", "è", "→", "\uf0e0", "→", "\uf0e8", "→")
	points          = map[string]float64{"pt": 1, "px": 0.75, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}
)

func element(tag atom.Atom) *html.Node {
	return &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
}

func isList(n *html.Node) bool { return n.DataAtom == atom.Ul || n.DataAtom == atom.Ol }

// reshape rebuilds the lists under n. Inside a list item or a table's cell, lines and typed bullets stay as they are.
func reshape(n *html.Node, inItem bool) {
	inItem = inItem || n.DataAtom == atom.Li || n.DataAtom == atom.Td || n.DataAtom == atom.Th
	if text := n.FirstChild; text != nil && text.Type == html.TextNode && strings.Contains(strings.ToLower(attribute(n.Attr, "style")+attribute(n.Attr, "face")), "wingdings") {
		text.Data = wingdingsArrows.Replace(text.Data)
	}
	// LibreOffice's XHTML writes each item's number or bullet out, in a floating box.
	if text := n.FirstChild; inItem && text != nil && text.Type == html.TextNode && style(n, "float") == "left" && wordBullet.MatchString(text.Data) {
		text.Data = ""
	}
	var open nesting
	for child := n.FirstChild; child != nil; {
		if child.DataAtom == atom.P && !inItem && attribute(child.Attr, "id") == "" {
			splitAtBreak(child)
		}
		next := child.NextSibling
		reshape(child, inItem)
		switch {
		case child.Type == html.CommentNode, child.Type == html.TextNode && oneLine(child.Data) == "":
		case isList(child) && !isList(n) && attribute(child.Attr, "id") == "":
			open.addList(child, child, indentStep)
		case child.DataAtom == atom.P && takeBullet(child, inItem):
			child.DataAtom, child.Data = atom.Li, "li"
			open.add(child, child, indentOf(child))
		default:
			open = nil
		}
		child = next
	}
}

// splitAtBreak makes each line of a paragraph a paragraph of its own.
func splitAtBreak(p *html.Node) {
	last := p
	for _, child := range slices.Collect(p.ChildNodes()) {
		if child.DataAtom == atom.Br {
			line := element(atom.P)
			line.Attr = []html.Attribute{{Key: continues, Val: "true"}}
			p.Parent.InsertBefore(line, last.NextSibling)
			last = line
		}
		if last != p {
			p.RemoveChild(child)
		}
		if last != p && child.DataAtom != atom.Br {
			last.AppendChild(child)
		}
	}
}

// takeBullet removes the bullet or number that a paragraph starts with, and reports whether there was one.
func takeBullet(p *html.Node, inItem bool) bool {
	for n := range p.Descendants() {
		if n.Type != html.TextNode || oneLine(n.Data) == "" {
			continue
		}
		hanging := style(p, "mso-list") != "" || strings.HasPrefix(style(p, "text-indent"), "-") || strings.HasPrefix(attribute(p.Attr, "class"), "MsoList")
		var bullet string
		if hanging && (n.NextSibling != nil || style(n.Parent, "mso-list") == "ignore") {
			bullet = wordBullet.FindString(n.Data)
		}
		if bullet == "" && (hanging || !inItem) {
			bullet = typedBullet.FindString(n.Data)
		}
		if bullet == "" || looksLikeHeading(p) && (isPlanTitle(p) || isBold(p) && !address.MatchString(plainText(p))) {
			return false // no bullet, or the number of a heading
		}
		n.Data = n.Data[len(bullet):]
		return true
	}
	return false
}

// indentOf returns how far a paragraph is indented, in points.
func indentOf(p *html.Node) float64 {
	if match := length.FindStringSubmatch(style(p, "margin-left")); match != nil {
		size, _ := strconv.ParseFloat(match[1], 64)
		return size * points[match[2]]
	}
	if match := wordLevel.FindStringSubmatch(style(p, "mso-list")); match != nil {
		return indentStep * float64(match[1][0]-'0')
	}
	return indentStep
}

// nesting holds the lists that the next item may join, the outermost first.
type nesting []level

type level struct {
	indent float64
	list   *html.Node
}

// addList moves a list's items. A list directly inside it, with no item around it, is one level deeper.
func (open *nesting) addList(list, at *html.Node, indent float64) {
	if match := googleLevel.FindStringSubmatch(attribute(list.Attr, "class")); match != nil {
		indent = indentStep * float64(match[1][0]-'0'+1)
	}
	for _, child := range slices.Collect(list.ChildNodes()) {
		if isList(child) {
			open.addList(child, at, indent+indentStep)
		} else if child.DataAtom == atom.Li {
			open.add(child, at, indent)
		}
	}
}

// add moves an item into the list of its indent. The outermost list is made before at.
func (open *nesting) add(item, at *html.Node, indent float64) {
	const tolerance = 4 // the same indent differs a little between units
	levels := *open
	for len(levels) > 1 && indent < levels[len(levels)-1].indent-tolerance {
		levels = levels[:len(levels)-1]
	}
	switch {
	case len(levels) == 0:
		levels = nesting{{indent, element(atom.Ul)}}
		at.Parent.InsertBefore(levels[0].list, at)
	case indent > levels[len(levels)-1].indent+tolerance && len(levels) < maxMarkdownNesting:
		deeper := level{indent, element(atom.Ul)}
		levels[len(levels)-1].list.LastChild.AppendChild(deeper.list)
		levels = append(levels, deeper)
	default:
		levels[len(levels)-1].indent = min(indent, levels[len(levels)-1].indent)
	}
	item.Parent.RemoveChild(item)
	levels[len(levels)-1].list.AppendChild(item)
	*open = levels
}
