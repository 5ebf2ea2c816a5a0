package report

import (
	"fmt"
	"strings"

	unified "github.com/sourcegraph/go-diff/diff"

	"ralph/internal/text/clip"
)

// parseDiff lays a patch out for the page. The patch may have been cut off anywhere.
func parseDiff(patch string) *diff {
	d := &diff{}
	add := func(class, text string) {
		if d.Cut = d.Cut || len(d.Lines) == maxDiffLines; !d.Cut {
			d.Lines = append(d.Lines, diffLine{Class: class, Text: clip.Chars(visible(text), maxLine)})
		}
	}
	files := unified.NewMultiFileDiffReader(strings.NewReader(patch))
	for !d.Cut {
		file, err := files.ReadFile()
		if err != nil || file == nil {
			break
		}
		d.Files++
		add("file", nameOf(file))
		for _, line := range file.Extended {
			if !strings.HasPrefix(line, "diff --git ") && !strings.HasPrefix(line, "index ") {
				add("hunk", line)
			}
		}
		for _, hunk := range file.Hunks {
			ranges := fmt.Sprintf("@@ -%d,%d +%d,%d @@ ", hunk.OrigStartLine, hunk.OrigLines, hunk.NewStartLine, hunk.NewLines)
			add("hunk", strings.TrimSpace(strings.ReplaceAll(ranges, ",1 ", " ")+hunk.Section)) // git leaves a count of one out
			for line := range strings.Lines(string(hunk.Body)) {
				class := ""
				switch line[0] {
				case '+':
					class, d.Added = "add", d.Added+1
				case '-':
					class, d.Removed = "del", d.Removed+1
				}
				add(class, strings.TrimSuffix(line, "\n"))
			}
		}
	}
	return d
}

// nameOf returns the name that a file has, or had before it was deleted.
func nameOf(file *unified.FileDiff) string {
	if file.NewName == "/dev/null" {
		return strings.TrimPrefix(file.OrigName, "a/")
	}
	return strings.TrimPrefix(file.NewName, "b/")
}
