package claudesim

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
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
	data := fmt.Sprintf(`{"type":%s%s}`, quote(name), fields)
	if bedrock, ok := w.(bedrockWriter); ok {
		bedrock.send(data)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, data)
}

// bedrockWriter answers a request that expects AWS's binary event stream.
type bedrockWriter struct{ http.ResponseWriter }

func (w bedrockWriter) send(event string) {
	const stringValue, lengthsAndChecksums = 7, 16
	var headers []byte
	for name, value := range map[string]string{":message-type": "event", ":event-type": "chunk", ":content-type": "application/json"} {
		headers = append(append(append(headers, byte(len(name))), name...), stringValue, 0, byte(len(value)))
		headers = append(headers, value...)
	}
	payload := fmt.Sprintf(`{"bytes":%q}`, base64.StdEncoding.EncodeToString([]byte(event)))
	put := binary.BigEndian.AppendUint32
	frame := put(put(nil, uint32(lengthsAndChecksums+len(headers)+len(payload))), uint32(len(headers)))
	frame = append(append(put(frame, crc32.ChecksumIEEE(frame)), headers...), payload...)
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	_, _ = w.Write(put(frame, crc32.ChecksumIEEE(frame)))
}

// modelTurn describes one reply of the model. stop may be left out.
type modelTurn struct {
	model, stop                  string
	n, inputTokens, outputTokens int
}

// streamMessage sends one turn of the Messages API.
func streamMessage(w http.ResponseWriter, turn modelTurn, blocks content) {
	send(w, "message_start", fmt.Sprintf(
		`,"message":{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],"usage":{"input_tokens":%d,"output_tokens":0}}`,
		turn.n, quote(turn.model), turn.inputTokens))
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
	send(w, "message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%q},"usage":{"output_tokens":%d}`, cmp.Or(turn.stop, stop), turn.outputTokens))
	send(w, "message_stop", "")
}

// streamResponse sends one turn of the Responses API, whose one item is given as JSON.
func streamResponse(w http.ResponseWriter, turn modelTurn, item string) {
	send(w, "response.created", `,"response":{"id":"resp_1"}`)
	send(w, "response.output_item.done", `,"item":`+item)
	send(w, "response.completed", fmt.Sprintf(`,"response":{"id":"resp_1","usage":{"input_tokens":%d,"output_tokens":%d,"total_tokens":%d}}`,
		turn.inputTokens, turn.outputTokens, turn.inputTokens+turn.outputTokens))
}
