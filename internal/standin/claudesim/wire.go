package claudesim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

func quote(text string) []byte {
	quoted, _ := json.Marshal(text)
	return quoted
}

func refuse(w http.ResponseWriter, r refusal) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	fmt.Fprintf(w, `{"type":"error","error":{"type":%s,"message":%s}}`, quote(r.apiType), quote(r.apiText))
}

// announceLimit sets the headers of a subscription's usage limit. Claude Code heeds them under OAuth only.
func announceLimit(h http.Header, reset time.Time) {
	at := strconv.FormatInt(reset.Unix(), 10)
	for name, value := range map[string]string{
		"status": "rejected", "reset": at, "representative-claim": "five_hour",
		"5h-status": "rejected", "5h-reset": at, "5h-utilization": "1.0",
	} {
		h.Set("anthropic-ratelimit-unified-"+name, value)
	}
}

// send writes one server-sent event, whose fields beside the type are given as JSON.
func send(w http.ResponseWriter, name, fields string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: {\"type\":%s%s}\n\n", name, quote(name), fields)
}

// streamMessage sends one turn of the Messages API.
func streamMessage(w http.ResponseWriter, model string, turn int, blocks content, tokens int) {
	send(w, "message_start", fmt.Sprintf(
		`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],"usage":{"input_tokens":0,"output_tokens":0}}`, turn, quote(model)))
	stop := "end_turn"
	for i, b := range blocks {
		var start, delta string
		if b.Type == "text" {
			start, delta = `{"type":"text","text":""}`, fmt.Sprintf(`{"type":"text_delta","text":%s}`, quote(*b.Text))
		} else {
			start = fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":{}}`, quote(b.ID), quote(b.Name))
			delta, stop = fmt.Sprintf(`{"type":"input_json_delta","partial_json":%s}`, quote(string(b.Input))), "tool_use"
		}
		send(w, "content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, i, start))
		send(w, "content_block_delta", fmt.Sprintf(`,"index":%d,"delta":%s`, i, delta))
		send(w, "content_block_stop", fmt.Sprintf(`,"index":%d`, i))
	}
	send(w, "message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, stop, tokens))
	send(w, "message_stop", "")
}

// streamResponse sends a whole answer of the Responses API.
func streamResponse(w http.ResponseWriter, text string) {
	send(w, "response.created", `,"response":{"id":"resp_1"}`)
	send(w, "response.output_item.done", fmt.Sprintf(
		`,"item":{"type":"message","role":"assistant","id":"msg_1","content":[{"type":"output_text","text":%s}]}`, quote(text)))
	send(w, "response.completed", `,"response":{"id":"resp_1","usage":{"input_tokens":1,"output_tokens":1,"total_tokens":2}}`)
}
