package claudesim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// replyInWords plays a rule for Codex or OpenCode, which have tools of their own and take the last message as the answer.
func replyInWords(w http.ResponseWriter, r *http.Request, s session, out modelTurn) {
	uses := s.rule.toolUses()
	if s.rule.Fault == HoldStdout {
		uses = append(uses, holdStdout)
	}
	refusal, refused := refusals[s.rule.Fault]
	text := string(s.rule.Answer)
	switch {
	case out.n < len(uses) || s.rule.Fault == OutOfTurns:
		use := append(uses, toolUse{"Bash", toolInput{Command: "ls"}})[min(out.n, len(uses))]
		if s.program == "codex" {
			streamResponse(w, out, codexCall(use, out.n))
		} else {
			streamMessage(w, out, content{openCodeCall(use, out.n)})
		}
		return
	case s.rule.Fault == Hang:
		<-r.Context().Done()
		return
	case refused:
		refuseAnyone(w, refusal, s.rule)
		return
	case s.rule.Fault == NoAnswer:
		text = "All done."
	case s.program == "opencode": // nothing holds its model to bare JSON
		text = cmp.Or(s.rule.Say, "Done.") + "\n```json\n" + text + "\n```"
	}
	if s.program == "codex" {
		streamResponse(w, out, fmt.Sprintf(`{"type":"message","role":"assistant","id":"msg_1","content":[{"type":"output_text","text":%s}]}`, quote(text)))
	} else {
		streamMessage(w, out, content{{Type: "text", Text: &text}})
	}
}

// refuseAnyone adds the fields by which OpenAI tells its errors apart, and spares the programs their waits between retries.
func refuseAnyone(w http.ResponseWriter, r refusal, rule Rule) {
	code := map[Fault]string{TooLong: "context_length_exceeded", UnknownModel: "model_not_found"}[rule.Fault]
	var resets string
	if rule.Fault == UsageLimit {
		r.apiType, resets = "usage_limit_reached", fmt.Sprintf(`,"resets_at":%d`, time.Now().Add(rule.ResetsIn).Unix())
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After-Ms", "1")
	w.WriteHeader(cmp.Or(r.status, http.StatusBadRequest))
	fmt.Fprintf(w, `{"type":"error","error":{"type":%s,"code":%s,"message":%s%s}}`, quote(r.apiType), quote(code), quote(r.apiText), resets)
}

func codexCall(use toolUse, n int) string {
	command := use.Input.Command
	switch use.Name {
	case "Read":
		command = "cat " + shellescape.Quote(use.Input.FilePath)
	case "Write":
		added := "+" + strings.ReplaceAll(strings.TrimSuffix(*use.Input.Content, "\n"), "\n", "\n+")
		command = fmt.Sprintf("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: %s\n%s\n*** End Patch\nEOF", use.Input.FilePath, added)
	}
	return fmt.Sprintf(`{"type":"function_call","name":"exec_command","call_id":"call_%d","arguments":%s}`, n, quote(fmt.Sprintf(`{"cmd":%s}`, quote(command))))
}

func openCodeCall(use toolUse, n int) block {
	input, _ := json.Marshal(struct {
		FilePath string  `json:"filePath,omitempty"`
		Content  *string `json:"content,omitempty"`
		Command  string  `json:"command,omitempty"`
	}{use.Input.FilePath, use.Input.Content, use.Input.Command})
	return block{Type: "tool_use", ID: fmt.Sprint("toolu_", n), Name: strings.ToLower(use.Name), Input: input}
}
