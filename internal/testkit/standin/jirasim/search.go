package jirasim

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"ralph/internal/testkit/standin/simhttp"
)

func (s *Server) search(c call) simhttp.Reply {
	if c.account == "" {
		return ok(object{"issues": []object{}, "isLast": true})
	}
	jql, ranked := strings.CutSuffix(c.FormValue("jql"), " ORDER BY Rank ASC")
	holds, err := s.parseJQL(jql)
	if err != nil {
		return refuse(http.StatusBadRequest, err.Error())
	}
	visible := s.issues
	if s.quirks.Lag {
		visible = s.index
	}
	found := slices.DeleteFunc(slices.Clone(visible), func(i *Issue) bool { return !holds(i) })
	if ranked {
		slices.SortStableFunc(found, func(a, b *Issue) int { return a.Rank - b.Rank })
	} else {
		slices.Reverse(found)
	}
	size, err := strconv.Atoi(c.FormValue("maxResults"))
	if err != nil {
		size = 50
	}
	start, _ := strconv.Atoi(c.FormValue("nextPageToken"))
	start = min(max(start, 0), len(found))
	end := min(start+min(max(size, 1), s.pageSize()), len(found))
	page := []object{}
	for _, issue := range found[start:end] {
		page = append(page, s.issueJSON(issue, c.account, strings.Split(c.FormValue("fields"), ",")...))
	}
	reply := object{"issues": page, "isLast": end == len(found)}
	if s.quirks.RepeatToken {
		reply["isLast"], reply["nextPageToken"] = false, "0"
	} else if end < len(found) {
		reply["nextPageToken"] = strconv.Itoa(end)
	}
	return ok(reply)
}
