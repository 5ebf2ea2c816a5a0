package jira

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ralph/internal/backlog/jira/adf"
	"ralph/internal/backlog/tracker"
	"ralph/internal/work"
)

// The limits of what the agent gets of one story.
const (
	maxImageMB = 5
	maxTextMB  = 1
	maxFiles   = 20
	maxTotalMB = 20

	megabyte = 1 << 20
)

const unreadable = "neither text nor a PNG, JPEG, GIF or WebP image"

// imageTypes are those that the model can look at, with their extensions.
var imageTypes = map[string]string{"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp"}

type attachment struct {
	Name string `json:"filename"`
	Type string `json:"mimeType"`
	Size int    `json:"size"`
	// ID is a string in an issue, and a number in other replies.
	ID json.Number `json:"id"`
}

// Attachments returns the files on the story and its tasks: images and texts with their content, the rest by name.
func (b *Backlog) Attachments(ctx context.Context, story work.Story) ([]work.Attachment, error) {
	var all []work.Attachment
	files, bytesLeft := 0, maxTotalMB*megabyte
	for _, key := range tracker.Keys(story) {
		now, err := b.read(ctx, key)
		if err != nil && !errors.Is(err, errNotFound) {
			return nil, err
		}
		for _, a := range now.Fields.Attachments {
			if now.showsOnlyToSome(a) {
				continue
			}
			file := work.Attachment{Issue: key, Name: a.Name, LeftOut: a.unfit()}
			if file.LeftOut == "" && (files == maxFiles || a.Size > bytesLeft) {
				file.LeftOut = fmt.Sprintf("past the story's limit of %d files or %d MB", maxFiles, maxTotalMB)
			}
			if file.LeftOut == "" {
				if file, err = b.fetch(ctx, key, a); err != nil {
					return nil, err
				}
			}
			if file.LeftOut == "" {
				files, bytesLeft = files+1, bytesLeft-len(file.Data)
			}
			all = append(all, file)
		}
	}
	return all, nil
}

// showsOnlyToSome reports whether restricted comments embed the file, and nothing else does.
func (i issue) showsOnlyToSome(a attachment) bool {
	shows := func(body adf.Node) bool { return strings.Contains(adf.Markdown(body), "[attachment: "+a.Name+"]") }
	inComment := func(restricted bool) bool {
		return slices.ContainsFunc(i.Fields.Comment.Comments, func(c comment) bool { return c.restricted() == restricted && shows(c.Body) })
	}
	return inComment(true) && !inComment(false) && !shows(i.Fields.Description)
}

func (a attachment) limitMB() int {
	if imageTypes[a.Type] != "" || slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(path.Ext(a.Name))) {
		return maxImageMB
	}
	return maxTextMB
}

// unfit says why the file is not worth a download, or "". Jira calls many texts binary, so only their content tells.
func (a attachment) unfit() string {
	kind, _, _ := strings.Cut(a.Type, "/")
	switch {
	case kind == "video", kind == "audio", a.Type == "application/pdf", a.Type == "application/zip":
		return unreadable
	case a.Size > a.limitMB()*megabyte:
		return fmt.Sprintf("larger than %d MB", a.limitMB())
	}
	return ""
}

// fetch downloads a file. One that cannot be had is named, since most stories can be built without it.
func (b *Backlog) fetch(ctx context.Context, key string, a attachment) (work.Attachment, error) {
	file := work.Attachment{Issue: key, Name: a.Name}
	data, err := b.jira.download(ctx, a.ID.String(), a.limitMB()*megabyte)
	if ctx.Err() != nil {
		return file, ctx.Err()
	} else if err != nil {
		b.opts.Warn(fmt.Sprintf("the agent does not get the attachment %q of %s: %v", a.Name, key, err))
		file.LeftOut = "it could not be downloaded"
		return file, nil
	}
	sniffed := http.DetectContentType(data)
	if extension := imageTypes[sniffed]; extension != "" {
		if file.Data = data; !strings.EqualFold(path.Ext(a.Name), extension) {
			file.Name += extension
		}
		return file, nil
	}
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces what it cannot decode
	if bytes.IndexByte(text, 0) >= 0 || sniffed == "application/pdf" {
		file.LeftOut = unreadable
		return file, nil
	}
	if bytes.ContainsRune(text, utf8.RuneError) {
		b.opts.Warn(fmt.Sprintf("the attachment %q of %s is not saved as UTF-8, so the agent gets it without some characters", a.Name, key))
	}
	file.Data = []byte(b.opts.Redact(string(text)))
	return file, nil
}
