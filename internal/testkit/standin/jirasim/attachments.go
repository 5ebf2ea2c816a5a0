package jirasim

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"

	"ralph/internal/testkit/standin/simhttp"
)

// Attachment is a file on an issue.
type Attachment struct {
	Name string
	Type string // default: binary/octet-stream, which Jira gives to what it does not know
	Data []byte
	// Gone makes the download fail.
	Gone bool
}

// attachmentID is the same for as long as no issue is deleted.
func attachmentID(issue, n int) string { return strconv.Itoa(10000 + 100*issue + n) }

func (s *Server) attachmentsJSON(issue *Issue) []object {
	all, at := []object{}, slices.Index(s.issues, issue)
	for n, a := range issue.Attachments {
		all = append(all, object{"id": attachmentID(at, n), "filename": a.Name, "mimeType": cmp.Or(a.Type, "binary/octet-stream"), "size": len(a.Data)})
	}
	return all
}

// redirectToMedia answers a download as Jira does: with a signed address on another host.
func (s *Server) redirectToMedia(c call) simhttp.Reply {
	if c.account == "" {
		return refuse(http.StatusForbidden, "You do not have permission to view this attachment.")
	}
	c.reply.Set("Location", s.quirks.MediaHost+"/file/"+c.PathValue("id")+"/binary?token=signed")
	return simhttp.Reply{Status: http.StatusSeeOther}
}

// serveMedia plays that host, which the account's credential must never reach.
func (s *Server) serveMedia(w http.ResponseWriter, r *http.Request) {
	s.Serve(w, simhttp.Request{Kind: "media", Target: r.PathValue("id")}, func() simhttp.Reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Header.Get("Authorization") != "" || r.FormValue("token") != "signed" {
			return refuse(http.StatusBadRequest, "The media service takes only its own token.")
		}
		for at, issue := range s.issues {
			for n, a := range issue.Attachments {
				if attachmentID(at, n) == r.PathValue("id") && !a.Gone {
					return ok(a.Data)
				}
			}
		}
		return refuse(http.StatusNotFound, "The file does not exist.")
	})
}
