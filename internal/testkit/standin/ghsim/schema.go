package ghsim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const repositoryID = "R_1"

// apiError holds GitHub's own words, capitals and all.
type apiError string

func (e apiError) Error() string { return string(e) }

func (s *Server) queryRoot() object {
	return object{
		"viewer": user(s.viewer()),
		"repository": resolver(func(args object) any {
			if name := args.text("owner") + "/" + args.text("name"); name != s.repo {
				return apiError("Could not resolve to a Repository with the name '" + name + "'.")
			}
			return s.repository()
		}),
	}
}

// user returns nil for a deleted account, which has no login.
func user(login string) any {
	switch login {
	case "":
		return nil
	case App:
		return object{"__typename": "Bot", "login": login}
	}
	return object{"__typename": "User", "login": login}
}

func (s *Server) viewer() string {
	if s.quirks.AsApp {
		return App
	}
	return Me
}

func (s *Server) repository() object {
	return object{
		"id": repositoryID, "isArchived": false, "hasIssuesEnabled": !s.quirks.IssuesOff, "defaultBranchRef": object{"name": s.defaultBranch()},
		"issue": resolver(s.findIssue), "issues": resolver(s.listIssues),
		"viewerPermission": cmp.Or(s.quirks.Permission, "WRITE"),
		"pullRequest": resolver(func(args object) any {
			if p := s.pull(args.text("number")); p != nil {
				return s.pullObject(p)
			}
			return apiError("Could not resolve to a PullRequest with the number of " + args.text("number") + ".")
		}),
		"pullRequests": resolver(func(args object) any {
			var found []object
			for _, p := range slices.Backward(s.pulls) {
				if p.Branch == args["headRefName"] || p.Base == cmp.Or(args.text("baseRefName"), p.Base) && among(args["states"], p.State) {
					found = append(found, s.pullObject(p))
				}
			}
			return s.connection(found)(args)
		}),
	}
}

func (s *Server) pullObject(p *Pull) object {
	var threads []object
	for _, t := range p.Threads {
		threads = append(threads, object{
			"id": t.ID, "isResolved": t.Resolved, "path": t.Path, "line": t.Line, "originalLine": t.Line,
			"comments": s.connection(s.commentObjects(p, t.Comments)),
		})
	}
	return object{
		"id": "PR_" + strconv.Itoa(p.Number), "number": p.Number, "url": p.URL, "title": p.Title, "body": p.Body,
		"state": p.State, "isDraft": p.Draft, "baseRefName": p.Base, "headRefName": p.Branch,
		"headRefOid": resolver(func(object) any { return s.head(p) }),
		"mergedAt":   p.merged, "isCrossRepository": p.Fork, "viewerDidAuthor": p.Author == s.viewer(), "author": user(p.Author),
		"mergeable": resolver(func(object) any { return s.mergeable(p) }), "commits": s.commits(p), "reviews": s.connection(s.commentObjects(p, p.Reviews)),
		"reviewThreads": s.connection(threads), "comments": s.connection(s.commentObjects(p, p.Comments)),
	}
}

func (s *Server) commentObjects(p *Pull, comments []Comment) []object {
	var list []object
	for _, c := range comments {
		state := cmp.Or(c.State, "SUBMITTED")
		if c.Pending {
			state = "PENDING"
		}
		list = append(list, object{
			"id": c.ID, "url": p.URL + "#" + c.ID, "body": c.Body, "state": state, "author": user(c.Author), "viewerDidAuthor": c.Author == s.viewer(),
			"createdAt": c.created, "submittedAt": c.created, "lastEditedAt": nil, "isMinimized": c.Hidden,
		})
		if !c.edited.IsZero() {
			list[len(list)-1]["lastEditedAt"] = c.edited
		}
	}
	return list
}

// mergeable is unknown when it is first asked for after a push, since only that makes GitHub try the merge.
func (s *Server) mergeable(p *Pull) string {
	base, head := s.tip(p.Base), s.head(p)
	if p.tried != base+head {
		p.tried = base + head
		return "UNKNOWN"
	}
	if _, err := s.git("merge-tree", "--write-tree", base, head); err != nil {
		return "CONFLICTING"
	}
	return "MERGEABLE"
}

func (s *Server) commits(p *Pull) resolver {
	return func(args object) any {
		log, _ := s.git("log", "--reverse", "-z", "--format=%B", "refs/heads/"+p.Base+".."+s.head(p)) // a branch that was not pushed has none
		var list []object
		for message := range strings.SplitSeq(strings.TrimSuffix(log, "\x00"), "\x00") {
			list = append(list, object{"commit": object{"message": message}})
		}
		return s.connection(list)(args)
	}
}

func (s *Server) connection(nodes []object) resolver {
	return func(args object) any {
		start, _ := strconv.Atoi(args.text("after"))
		size, _ := strconv.Atoi(args.text("first") + args.text("last"))
		if size < 1 || size > 100 {
			return apiError("You must provide a `first` or `last` value between 1 and 100.")
		}
		if args["last"] != nil {
			start = len(nodes) - size
		} else {
			size = min(size, cmp.Or(s.quirks.PageSize, size))
		}
		start = min(max(start, 0), len(nodes))
		end := min(start+size, len(nodes))
		page := object{"hasNextPage": end < len(nodes), "endCursor": nil}
		if end > start {
			page["endCursor"] = strconv.Itoa(end)
		}
		return object{"nodes": nodes[start:end], "pageInfo": page}
	}
}

func (s *Server) mutationRoot() object {
	setDraft := func(draft bool) resolver {
		return func(args object) any {
			p := s.pull(strings.TrimPrefix(inputOf(args).text("pullRequestId"), "PR_"))
			if p == nil {
				return apiError("Could not resolve to a node.")
			}
			p.Draft = draft
			return object{"pullRequest": s.pullObject(p)}
		}
	}
	return object{
		"createPullRequest": resolver(s.createPull), "addPullRequestReviewThreadReply": resolver(s.replyToThread),
		"markPullRequestReadyForReview": setDraft(false), "convertPullRequestToDraft": setDraft(true),
		"updateIssueComment": s.onComment(false), "deleteIssueComment": s.onComment(true),
	}
}

func (s *Server) createPull(args object) any {
	in := inputOf(args)
	p := Pull{Base: in.text("baseRefName"), Branch: in.text("headRefName"), Title: in.text("title"), Body: in.text("body"), Draft: in["draft"] == true, Author: s.viewer()}
	ahead, err := s.git("rev-list", "--count", fmt.Sprintf("refs/heads/%s..refs/heads/%s", p.Base, p.Branch))
	switch {
	case in.text("repositoryId") != repositoryID:
		return apiError("Could not resolve to a node.")
	case err != nil:
		return apiError("Head sha can't be blank, Base sha can't be blank, Head ref must be a branch")
	case ahead == "0":
		return apiError("No commits between " + p.Base + " and " + p.Branch)
	case tooLong(&p.Body, bodyLimit):
		return apiError("Body is too long (maximum is 65536 characters)")
	case tooLong(&p.Title, titleLimit):
		return apiError("Title is too long (maximum is 256 characters)")
	case slices.ContainsFunc(s.pulls, func(o *Pull) bool { return o.State == Open && !o.Fork && o.Branch == p.Branch && o.Base == p.Base }):
		return apiError("A pull request already exists for " + p.Branch + ".")
	}
	return object{"pullRequest": s.pullObject(s.add(p))}
}

func (s *Server) replyToThread(args object) any {
	body := inputOf(args).text("body")
	p, thread := s.thread(inputOf(args).text("pullRequestReviewThreadId"))
	switch {
	case thread == nil:
		return apiError("Could not resolve to a node.")
	case tooLong(&body, bodyLimit):
		return apiError("Body is too long (maximum is 65536 characters)")
	}
	added := s.comment(s.viewer(), body)
	thread.Comments = append(thread.Comments, added)
	return object{"comment": s.commentObjects(p, []Comment{added})[0]}
}
