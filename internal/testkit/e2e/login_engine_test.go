//go:build engine

package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"ralph/internal/config"
	"ralph/internal/testkit/standin/claudesim"
	"ralph/internal/testkit/standin/jirasim"
	"ralph/internal/work"
)

func TestEngineRealClaudeUsesAPersonsGatewayAndReadsAttachments(t *testing.T) {
	w := onEngine(t, Options{})
	w.useRealClaude()
	gateway, settings := config.Getenv(w.Env, "ANTHROPIC_BASE_URL"), filepath.Join(config.Getenv(w.Env, "HOME"), ".claude", "settings.json")
	w.Setenv("ANTHROPIC_BASE_URL", "")
	w.Setenv(config.AnthropicAPIKey, "")
	w.Setenv(config.ClaudeOAuthToken, "personal-subscription")
	w.must(os.MkdirAll(filepath.Dir(settings), 0o700))
	w.must(os.WriteFile(settings, fmt.Appendf(nil, `{"apiKeyHelper": "echo key-of-the-gateway", "env": {"ANTHROPIC_BASE_URL": %q}}`, gateway), 0o600))
	var picture bytes.Buffer
	w.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30))))
	w.Story("SHOP-1", "SHOP-2")
	w.Jira.Edit("SHOP-2", func(i *jirasim.Issue) {
		i.Attachments = []jirasim.Attachment{{Name: "cart.png", Type: "image/png", Data: picture.Bytes()}, {Name: "error.log", Data: []byte("overflow in line 7")}}
	})
	w.script(claudesim.Rule{Phase: work.PhasePlan, ReadAttachments: true, Shell: []string{"printenv ANTHROPIC_AUTH_TOKEN"}})

	w.call("doctor").Want(0, "apiKeyHelper will be billed, by the gateway at 127.0.0.1")
	w.call("run").Want(0, "SUBTASK_DONE:SHOP-2")

	for _, call := range w.Calls() {
		Equal(t, "the login of "+string(call.Phase), call.Header.Get("Authorization"), "Bearer key-of-the-gateway")
	}
	files, err := doublestar.FilepathGlob(w.Home().Path("artifacts", "**", "transcript.jsonl"))
	w.must(err)
	var transcripts strings.Builder
	for _, file := range files {
		data, err := os.ReadFile(file)
		w.must(err)
		transcripts.Write(data)
	}
	for _, want := range []string{`"media_type":"image/png"`, "overflow in line 7", "[redacted]"} {
		Contains(t, "the transcripts", transcripts.String(), want)
	}
	Equal(t, "whether the key is in them", strings.Contains(transcripts.String(), "key-of-the-gateway"), false)
}
