package tracker

import (
	"fmt"
	"slices"
	"strings"
)

// No tracker has compare-and-swap, but each keeps comments in order. So a claim is
// a comment on the story, and the oldest claim that has not ended holds it.

// FreePhrase ends every earlier claim on a story when it is the whole of a comment.
const FreePhrase = "ralph release"

// ClaimOpening starts the text of a live claim.
const ClaimOpening = "ralph is working on this story in "

// ClaimText is what people read in a live claim.
func ClaimText(checkout string) string {
	return fmt.Sprintf(ClaimOpening+"`%s`. If that run is gone for good, delete this comment, or add one that says only `%s`.", checkout, FreePhrase)
}

// Frees reports whether a comment's Markdown is the FreePhrase.
func Frees(markdown string) bool {
	return strings.EqualFold(strings.Trim(markdown, "`*\"'. \r\n\u00a0"), FreePhrase)
}

// Mark is what a comment means for claims. The zero value means nothing.
type Mark struct {
	// Checkout is the one that the comment claims for, or whose claim it ends.
	Checkout string
	Ended    bool
	FreesAll bool
}

// Live takes a story's comments, oldest first, and returns those of each live claim. The first claim holds the story.
func Live[Comment any](comments []Comment, read func(Comment) Mark) [][]Comment {
	var checkouts []string
	var live [][]Comment
	for _, comment := range comments {
		mark := read(comment)
		switch at := slices.Index(checkouts, mark.Checkout); {
		case mark.FreesAll:
			checkouts, live = nil, nil
		case mark.Checkout == "", mark.Ended && at < 0:
		case mark.Ended:
			checkouts, live = slices.Delete(checkouts, at, at+1), slices.Delete(live, at, at+1)
		case at < 0:
			checkouts, live = append(checkouts, mark.Checkout), append(live, []Comment{comment})
		default:
			live[at] = append(live[at], comment)
		}
	}
	return live
}
