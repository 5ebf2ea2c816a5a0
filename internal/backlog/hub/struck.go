package hub

import (
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxStyleRules bounds the rules about text-decoration that every element is compared with.
const maxStyleRules = 2000

// declaration is one property of a style, in lower case, with the selectors of its rule.
type declaration struct{ selectors, name, value string }

// declarations reads a style sheet or a style attribute. Rules under @media and the like are left out.
func declarations(source string, inline bool) []declaration {
	var found []declaration
	var selectors string
	parser := css.NewParser(parse.NewInputString(source), inline)
	values := func() string {
		var text strings.Builder
		for _, token := range parser.Values() {
			text.Write(token.Data)
		}
		return text.String()
	}
	for depth := 0; ; {
		switch kind, _, name := parser.Next(); {
		case kind == css.ErrorGrammar && !parser.HasParseError():
			return found
		case kind == css.BeginAtRuleGrammar:
			depth++
		case kind == css.EndAtRuleGrammar:
			depth--
		case kind == css.BeginRulesetGrammar:
			selectors = values()
		case kind == css.DeclarationGrammar && depth == 0:
			found = append(found, declaration{selectors, string(name), strings.ToLower(values())})
		}
	}
}

// style returns a property of the element's style attribute, or "".
func style(n *html.Node, name string) (value string) {
	if source := attribute(n.Attr, "style"); strings.Contains(strings.ToLower(source), name) {
		for _, d := range declarations(source, true) {
			if d.name == name {
				value = d.value
			}
		}
	}
	return value
}

// decoration is a rule that strikes text through, or takes that back.
type decoration struct {
	selector cascadia.Sel
	strikes  bool
}

// decorations returns the page's rules about text-decoration, the weakest first.
func decorations(tree *html.Node) []decoration {
	var rules []decoration
	for n := range tree.Descendants() {
		if n.DataAtom != atom.Style || n.FirstChild == nil || attribute(n.Attr, "media") == "print" {
			continue
		}
		for _, d := range declarations(n.FirstChild.Data, false) {
			if d.name == "text-decoration" || d.name == "text-decoration-line" {
				group, _ := cascadia.ParseGroup(d.selectors) // a browser, too, drops a rule whose selector it cannot read
				for _, selector := range group {
					rules = append(rules, decoration{selector, strings.Contains(d.value, "line-through")})
				}
			}
		}
	}
	if !slices.ContainsFunc(rules, func(rule decoration) bool { return rule.strikes }) {
		return nil
	}
	slices.SortStableFunc(rules, func(a, b decoration) int {
		first, second := a.selector.Specificity(), b.selector.Specificity()
		return slices.Compare(first[:], second[:])
	})
	return rules
}

func isStruck(n *html.Node, rules []decoration) bool {
	if n.DataAtom == atom.Del || n.DataAtom == atom.S || n.DataAtom == atom.Strike {
		return true
	}
	if own := style(n, "text-decoration") + style(n, "text-decoration-line"); own != "" {
		return strings.Contains(own, "line-through")
	}
	for _, rule := range slices.Backward(rules) {
		if rule.selector.Match(n) {
			return rule.strikes
		}
	}
	return false
}

// dropStruck empties the elements that a browser shows struck through. They stay, so that a table keeps its columns.
func dropStruck(name string, tree *html.Node) error {
	rules := decorations(tree)
	if len(rules) > maxStyleRules {
		return unfitf("%s has more than %d style rules about text-decoration; move them to a file of their own", name, maxStyleRules)
	}
	var struck []*html.Node
	for n := range tree.Descendants() {
		if n.Type == html.ElementNode && isStruck(n, rules) {
			struck = append(struck, n)
		}
	}
	for _, n := range struck {
		n.FirstChild, n.LastChild = nil, nil
	}
	return nil
}
