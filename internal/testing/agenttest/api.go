package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// api is a model provider's streaming interface, as one CLI uses it.
type api struct {
	cli      string
	messages string // the request's member that holds the conversation
	folder   string // finds the working folder in the request
	stream   func(events, answer)
}

func apiAt(path string) (api, bool) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return api{Claude, "messages", `(?i)working directory: (/.*)`, streamMessages}, true
	case strings.HasSuffix(path, ":streamGenerateContent"):
		return api{Gemini, "contents", `Workspace Directories:\**\s+- (/.*)`, streamContent}, true
	case path == "/"+OpenCode+"/chat/completions":
		return api{OpenCode, "messages", `(?i)working directory: (/.*)`, streamCompletion}, true
	case strings.HasSuffix(path, "/chat/completions"):
		return api{Copilot, "messages", `(?i)working directory: (/.*)`, streamCompletion}, true
	case strings.HasSuffix(path, "/responses"):
		return api{Codex, "input", `<cwd>(.*?)</cwd>`, streamResponse}, true
	}
	return api{}, false
}

// answer is text, or else a tool call.
type answer struct {
	id, text string
	call     *toolCall
}

// The usage that every answer reports.
const (
	inputTokens  = 1000
	outputTokens = 100
)

type object = map[string]any

type events struct{ w io.Writer }

func (e events) data(value object) {
	data, _ := json.Marshal(value)
	fmt.Fprintf(e.w, "data: %s\n\n", data)
}

func (e events) named(name string, value object) {
	value["type"] = name
	fmt.Fprintf(e.w, "event: %s\n", name)
	e.data(value)
}

func streamMessages(e events, a answer) {
	block, delta, stop := object{"type": "text", "text": ""}, object{"type": "text_delta", "text": a.text}, "end_turn"
	if a.call != nil {
		block = object{"type": "tool_use", "id": "toolu_" + a.id, "name": a.call.name, "input": object{}}
		delta, stop = object{"type": "input_json_delta", "partial_json": a.call.arguments()}, "tool_use"
	}
	e.named("message_start", object{"message": object{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": "scripted", "content": []any{},
		"usage": object{"input_tokens": inputTokens, "output_tokens": 0},
	}})
	e.named("content_block_start", object{"index": 0, "content_block": block})
	e.named("content_block_delta", object{"index": 0, "delta": delta})
	e.named("content_block_stop", object{"index": 0})
	e.named("message_delta", object{"delta": object{"stop_reason": stop}, "usage": object{"output_tokens": outputTokens}})
	e.named("message_stop", object{})
}

func streamContent(e events, a answer) {
	part := object{"text": a.text}
	if a.call != nil {
		part = object{"functionCall": object{"name": a.call.name, "args": a.call.args}}
	}
	e.data(object{
		"candidates":    []any{object{"content": object{"role": "model", "parts": []any{part}}, "finishReason": "STOP", "index": 0}},
		"usageMetadata": object{"promptTokenCount": inputTokens, "candidatesTokenCount": outputTokens, "totalTokenCount": inputTokens + outputTokens},
	})
}

func streamCompletion(e events, a answer) {
	delta, finish := object{"role": "assistant", "content": a.text}, "stop"
	if a.call != nil {
		function := object{"name": a.call.name, "arguments": a.call.arguments()}
		delta = object{"role": "assistant", "tool_calls": []any{object{"index": 0, "id": a.id, "type": "function", "function": function}}}
		finish = "tool_calls"
	}
	chunk := object{"id": "chat_" + a.id, "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
	chunk["choices"] = []any{object{"index": 0, "delta": delta}}
	e.data(chunk)
	chunk["choices"] = []any{object{"index": 0, "delta": object{}, "finish_reason": finish}}
	chunk["usage"] = object{"prompt_tokens": inputTokens, "completion_tokens": outputTokens, "total_tokens": inputTokens + outputTokens}
	e.data(chunk)
	fmt.Fprint(e.w, "data: [DONE]\n\n")
}

func streamResponse(e events, a answer) {
	item := object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "content": []any{object{"type": "output_text", "text": a.text}}}
	switch {
	case a.call == nil:
	case a.call.patch != "":
		item = object{"type": "custom_tool_call", "call_id": a.id, "name": a.call.name, "input": a.call.patch}
	default:
		item = object{"type": "function_call", "call_id": a.id, "name": a.call.name, "arguments": a.call.arguments()}
		if a.call.namespace != "" {
			item["namespace"] = a.call.namespace
		}
	}
	e.named("response.created", object{"response": object{"id": "resp_" + a.id}})
	e.named("response.output_item.done", object{"item": item})
	e.named("response.completed", object{"response": object{
		"id":    "resp_" + a.id,
		"usage": object{"input_tokens": inputTokens, "output_tokens": outputTokens, "total_tokens": inputTokens + outputTokens},
	}})
}

// refuse writes an error body that has the members of all four APIs.
func refuse(w http.ResponseWriter, status int) {
	kind, state := "api_error", "INTERNAL"
	switch status {
	case http.StatusUnauthorized:
		kind, state = "authentication_error", "UNAUTHENTICATED"
	case http.StatusTooManyRequests:
		kind, state = "rate_limit_error", "RESOURCE_EXHAUSTED"
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Retry-After", "0") // or Copilot backs off for a minute
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{ // the CLI may have exited
		"type": kind, "code": status, "status": state, "message": http.StatusText(status),
	}})
}
