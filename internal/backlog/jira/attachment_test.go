package jira_test

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"slices"
	"testing"

	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/testkit/standin/simhttp"
)

const pngStart = "\x89PNG\r\n\x1a\n"

// attachments returns a line for each of the story's files.
func (s *site) attachments() []string {
	s.t.Helper()
	b := s.open()
	files, err := b.Attachments(s.t.Context(), s.story(b))
	s.ok(err)
	var lines []string
	for _, f := range files {
		lines = append(lines, fmt.Sprintf("%s %s: %s%s", f.Issue, f.Name, f.Data[:min(len(f.Data), 20)], f.LeftOut))
	}
	return lines
}

func TestImagesAndTextsAreFetchedAndTheRestNamed(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	media := httptest.NewServer(s.Server)
	defer media.Close()
	s.SetQuirks(jirasim.Quirks{MediaHost: media.URL})
	s.Edit("SHOP-1", func(i *jirasim.Issue) {
		i.Attachments = []jirasim.Attachment{
			{Name: "cart.PNG", Type: "image/png", Data: append([]byte(pngStart), bytes.Repeat([]byte("x"), 2<<20)...)},
			{Name: "pasted", Data: []byte(pngStart)},
			{Name: "huge.png", Type: "image/png", Data: make([]byte, 5<<20+1)},
			{Name: "film.mp4", Type: "video/mp4"},
		}
	})
	s.Edit("SHOP-3", func(i *jirasim.Issue) {
		i.Attachments = []jirasim.Attachment{
			{Name: "error.log", Data: []byte("key " + secret)},
			{Name: "prices.csv", Type: "text/csv", Data: []byte("\xff\xfe\xf6\x00;\x001\x00")},
			{Name: "old.csv", Data: []byte("\xf6;1")},
			{Name: "sheet.xlsx", Data: []byte("PK\x03\x04\x00\x00")},
			{Name: "gone.txt", Gone: true},
		}
	})
	s.Edit("SHOP-4", func(i *jirasim.Issue) { i.Attachments = []jirasim.Attachment{{Name: "a person's.txt"}} })

	const unreadable = "neither text nor a PNG, JPEG, GIF or WebP image"
	if got, want := s.attachments(), []string{
		"SHOP-1 cart.PNG: " + pngStart + "xxxxxxxxxxxx", "SHOP-1 pasted.png: " + pngStart, "SHOP-1 huge.png: larger than 5 MB", "SHOP-1 film.mp4: " + unreadable,
		"SHOP-3 error.log: key [redacted]", "SHOP-3 prices.csv: ö;1", "SHOP-3 old.csv: \ufffd;1",
		"SHOP-3 sheet.xlsx: " + unreadable, "SHOP-3 gone.txt: it could not be downloaded",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	downloads := slices.DeleteFunc(s.Requests(), func(r simhttp.Request) bool { return r.Kind != "media" })
	if len(downloads) != 7 || len(s.warnings) != 2 {
		t.Errorf("%d downloads, with the warnings %q", len(downloads), s.warnings)
	}
}

func TestAStoryHasAtMostTwentyFilesAndWithACLIOnlyTheirNames(t *testing.T) {
	eachDriver(t, func(t *testing.T, s *site) {
		s.Edit("SHOP-2", func(i *jirasim.Issue) {
			i.Attachments = slices.Repeat([]jirasim.Attachment{{Name: "a.txt", Data: []byte("text")}}, 21)
		})
		want := []string{"SHOP-2 a.txt: text", "SHOP-2 a.txt: past the story's limit of 20 files or 20 MB"}
		if s.cfg.Driver == "acli" {
			want = slices.Repeat([]string{"SHOP-2 a.txt: it could not be downloaded"}, 2)
		}
		if got := s.attachments(); !slices.Equal(got[19:], want) {
			t.Errorf("the last two are %q", got[19:])
		}
	})
}

func TestRestrictedCommentsAndTheirFilesStayInJira(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Add(jirasim.Issue{
		Key: "SHOP-5", Parent: "SHOP-1", Labels: []string{label},
		Comments:    []jirasim.Comment{{Text: "salaries", Role: "Administrators", Shows: "pay_2026.csv"}, {Text: "a note", Internal: true}, {Text: "for all"}},
		Attachments: []jirasim.Attachment{{Name: "pay_2026.csv", Data: []byte("1")}},
	})
	if comments, files := s.story(s.open()).Tasks[2].Comments, s.attachments(); len(comments) != 1 || comments[0].Text != "for all" || len(files) > 0 {
		t.Errorf("the agent gets %v and %q", comments, files)
	}
}
