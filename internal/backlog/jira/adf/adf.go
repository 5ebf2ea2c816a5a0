// Package adf owns the Atlassian Document Format, in which Jira keeps descriptions
// and comments: it turns documents into Markdown for the model, and Markdown into documents.
package adf

import (
	"encoding/json"
	"strings"
)

// MaxDepth is how deep nodes may nest. What lies deeper is replaced by a note.
const MaxDepth = 64

// Node is a document, a block, a piece of text or a mark.
type Node struct {
	Type    string `json:"type"`
	Version int    `json:"version,omitempty"`
	Text    string `json:"text,omitempty"`
	Attrs   Attrs  `json:"attrs,omitzero"`
	Marks   []Node `json:"marks,omitempty"`
	Content []Node `json:"content,omitempty"`
}

// Attrs are the attributes that carry meaning. Those of layout are dropped.
type Attrs struct {
	Level     Value `json:"level,omitempty"`
	Order     Value `json:"order,omitempty"`
	Language  Value `json:"language,omitempty"`
	State     Value `json:"state,omitempty"`
	Href      Value `json:"href,omitempty"`
	URL       Value `json:"url,omitempty"`
	Text      Value `json:"text,omitempty"`
	Title     Value `json:"title,omitempty"`
	Alt       Value `json:"alt,omitempty"`
	ShortName Value `json:"shortName,omitempty"`
	Timestamp Value `json:"timestamp,omitempty"`
	PanelType Value `json:"panelType,omitempty"`
	Colspan   Value `json:"colspan,omitempty"`
	Rowspan   Value `json:"rowspan,omitempty"`
}

// Value is an attribute as JSON. Editors and apps disagree on its type, such as a
// timestamp as a number or a string, and that must not make an issue unreadable.
type Value = json.RawMessage

// str returns a string's or a number's text, and "" for anything else.
func str(v Value) string {
	var text string
	if json.Unmarshal(v, &text) == nil {
		return text
	}
	var number json.Number
	_ = json.Unmarshal(v, &number)
	return number.String()
}

func value[T string | int](v T) Value {
	data, _ := json.Marshal(v) // strings and numbers always encode
	return data
}

// Doc returns a document of the given blocks.
func Doc(blocks ...Node) Node { return Node{Type: "doc", Version: 1, Content: blocks} }

// Line returns a paragraph of text that is not empty, with the named marks.
func Line(text string, marks ...string) Node {
	leaf := Node{Type: "text", Text: text}
	for _, mark := range marks {
		leaf.Marks = append(leaf.Marks, Node{Type: mark})
	}
	return Node{Type: "paragraph", Content: []Node{leaf}}
}

// Plain returns the text directly inside a block, without its marks.
func (n Node) Plain() string {
	var text strings.Builder
	for _, child := range n.Content {
		text.WriteString(child.Text)
	}
	return text.String()
}
