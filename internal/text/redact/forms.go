package redact

import (
	"encoding/base64"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	shortest = 6
	// shortestPart keeps a fragment of a secret from matching by chance.
	shortestPart = 12
	// base64Line is where the base64 command breaks its lines.
	base64Line = 76
)

// formsOf returns the texts that would give the secret away.
func formsOf(secret string) []string {
	secret = strings.TrimSpace(secret)
	if len(secret) < shortest {
		return nil
	}
	var forms []string
	for _, plain := range append(partsOf(secret), secret) {
		forms = append(forms, escapesOf(plain)...)
	}
	return append(forms, base64Of(secret)...)
}

// partsOf returns what is secret by itself: each line of a key, and the path of a webhook's URL.
func partsOf(secret string) []string {
	var parts []string
	for line := range strings.Lines(secret) {
		if !strings.HasPrefix(line, "-----") {
			parts = append(parts, strings.TrimSpace(line))
		}
	}
	if address, err := url.Parse(secret); err == nil && address.Host != "" {
		parts = append(parts, address.RequestURI())
	}
	return slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortestPart })
}

func escapesOf(text string) []string {
	unquote := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	marshalled, _ := json.Marshal(text) // a string always marshals
	quoted := unquote(strconv.Quote(text))
	return []string{
		text, url.QueryEscape(text), url.PathEscape(text), html.EscapeString(text),
		unquote(string(marshalled)), quoted,
		strings.ReplaceAll(quoted, "/", `\/`), // as PHP writes JSON
	}
}

// base64Of covers the secret encoded alone, and inside a longer text at each of the three alignments.
func base64Of(secret string) []string {
	var forms []string
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(secret))
		forms = append(forms, whole)
		for shift := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, shift), secret...))
			// The characters at both ends hold bits of the neighbouring bytes.
			forms = append(forms, encoded[(shift*8+5)/6:(shift+len(secret))*8/6])
		}
		for line := range slices.Chunk([]byte(whole[:len(secret)*8/6]), base64Line) {
			if len(line) >= shortestPart {
				forms = append(forms, string(line))
			}
		}
	}
	return forms
}
