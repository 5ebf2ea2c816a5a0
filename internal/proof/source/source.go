// Package source answers the proofs' questions about source text: what is code, whether a change touched any, where small faults
// can be put, which tests stand inside a source file, and which lines switch a check off. It reads tokens, not syntax trees,
// and runs nothing.
package source

import (
	"path"
	"strings"
)

// File is one file on both sides of a change. Before is nil if it was added, and After is nil if it was deleted.
type File struct {
	Path          string
	Before, After []byte
}

// maxBytes is the size past which a file is not split into tokens. Nobody writes so much by hand.
const maxBytes = 1 << 20

const bom = "\ufeff"

// language is a set of lexical rules.
type language int

const (
	notCode language = iota
	// unread is code whose literals only a parser can find. No token of it is trusted.
	unread
	// scripted is like unread, but a line that starts with # is known to be a comment.
	scripted
	golang
	python
	php
	rust
	javascript
	typescript
	// curly is C and its descendants.
	curly
	ruby
)

var extensions = map[language]string{
	golang:     "go",
	python:     "py pyi pyw pyx",
	php:        "php module install theme inc profile engine phtml",
	rust:       "rs",
	javascript: "js mjs cjs jsx tsx",
	typescript: "ts mts cts",
	curly:      "java kt kts scala groovy c h cc cpp cxx hh hpp hxx m mm cs swift dart zig sol",
	ruby:       "rb rake",
	scripted:   "sh bash zsh ksh fish ps1 pl pm r jl ex exs nim cr tcl awk",
	unread:     "vue svelte astro lua hs ml mli fs fsx vb erl hrl clj cljs cljc elm el lisp scm rkt f90 pas asm s bat cmd",
}

var languages = func() map[string]language {
	byExtension := map[string]language{}
	for lang, list := range extensions {
		for extension := range strings.FieldsSeq(list) {
			byExtension["."+extension] = lang
		}
	}
	return byExtension
}()

func languageOf(file string) language { return languages[strings.ToLower(path.Ext(file))] }

func (l language) hasTokens() bool { return l >= golang }

func (l language) isJS() bool { return l == javascript || l == typescript }

// IsCode reports whether a path names the source of a programming language, and not data, documents or settings.
func IsCode(path string) bool { return languageOf(path) != notCode }

// clean returns a text without its byte-order mark, and with \n for CRLF.
func clean(text []byte) string {
	return strings.ReplaceAll(strings.TrimPrefix(string(text), bom), "\r\n", "\n")
}

// among reports whether a word is in a list that spaces divide.
func among(word, list string) bool {
	for listed := range strings.SplitSeq(list, " ") {
		if listed == word {
			return true
		}
	}
	return false
}
