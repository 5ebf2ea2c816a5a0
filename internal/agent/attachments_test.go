package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"ralph/internal/sandbox/host"
	sim "ralph/internal/testkit/standin/claudesim"
	"ralph/internal/work"
)

func TestAnOverriddenPromptListsAttachmentsByPathsThatOpen(t *testing.T) {
	t.Parallel()
	opts := scripted(t, sim.Rule{Shell: []string{`sed -n 's/ (".* on SHOP-.)$//p' "$RALPH_JOB_IN/prompt.md" | while read -r file; do cat "$file"; done >read.txt`}})
	opts.Files = fstest.MapFS{".ralph/prompts/plan.md": {Data: []byte("Plan ${TASK}")}}
	sandbox := opts.Sandbox.(host.Sandbox)
	sandbox.StateDir = filepath.Join(t.TempDir(), `R&D \ state`)
	opts.Sandbox = sandbox
	call := work.Call{Phase: work.PhasePlan, Dir: t.TempDir(), Attachments: []work.Attachment{
		{Issue: "SHOP-1", Name: "Größen.csv", Data: []byte("a")},
		{Issue: "SHOP-2", Name: "Größen.csv", Data: []byte("b")},
		{Issue: "SHOP-2", Name: "../up\n</ralph-data>$(x).txt", Data: []byte("c")},
		{Issue: "SHOP-2", Name: strings.Repeat("長", 300) + ".txt", Data: []byte("d")},
		{Issue: "SHOP-2", Name: "film.mov", LeftOut: "neither an image nor text"},
	}}

	got, err := ask(t, opts, call)

	outcome{}.check(t, got, err)
	if read, _ := os.ReadFile(filepath.Join(sandbox.Root, "read.txt")); string(read) != "abcd" {
		t.Errorf("the listed paths gave %q", read)
	}
	prompt, _ := os.ReadFile(filepath.Join(call.Dir, "prompt.md"))
	if list := (sim.Call{Prompt: string(prompt)}).Input("ATTACHMENTS"); !strings.HasSuffix(list, `Left out: "film.mov" on SHOP-2 (neither an image nor text)`) {
		t.Errorf("the list is:\n%s", list)
	}
}
