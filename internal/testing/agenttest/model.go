package agenttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Model is a scripted model on loopback. It speaks the streaming API of each
// CLI, and answers each request with the next step. When the steps run out it
// says "Done.".
type Model struct {
	URL string

	t     testing.TB
	steps []Step
	done  chan struct{}

	mu        sync.Mutex
	next      int
	failures  int // how many times the current step has failed so far
	requests  []request
	subAgents map[string]*Model // by their prompts
}

type request struct {
	step      int    // the step that answered it
	all, news string // its text: all of it, and what follows the model's last answer
}

// NewModel starts a model that lasts as long as the test.
func NewModel(t testing.TB, steps ...Step) *Model {
	m := &Model{t: t, steps: steps, done: make(chan struct{})}
	server := httptest.NewServer(m)
	m.URL = server.URL
	t.Cleanup(func() {
		close(m.done)
		server.Close()
	})
	return m
}

// SubAgent returns the model for the conversation that starts with a prompt. It has steps of its own, since it may run
// at the same time as its parent.
func (m *Model) SubAgent(prompt string, steps ...Step) *Model {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.subAgents == nil {
		m.subAgents = map[string]*Model{}
	}
	m.subAgents[prompt] = &Model{URL: m.URL, t: m.t, steps: steps, done: m.done}
	return m.subAgents[prompt]
}

// modelFor returns the model of a conversation, and a text that sets the ids of its calls apart.
func (m *Model) modelFor(messages []any) (*Model, string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.IndexFunc(messages, isAnswer); i >= 0 {
		messages = messages[:i]
	}
	for i, prompt := range slices.Sorted(maps.Keys(m.subAgents)) {
		if strings.Contains(flatten(messages), prompt) {
			return m.subAgents[prompt], fmt.Sprintf("sub%d_", i)
		}
	}
	return m, ""
}

// Taken returns how many steps the agent has asked for.
func (m *Model) Taken() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.requests) == 0 {
		return 0
	}
	return m.requests[len(m.requests)-1].step + 1
}

// Result returns what the agent sent back after a step, counted from 0: a
// tool's result, or the next prompt. It is empty if nothing came.
func (m *Model) Result(step int) string { return m.request(step + 1).news }

// Prompt returns the whole text of the request that a step answered, with the
// names and descriptions of the tools on offer.
func (m *Model) Prompt(step int) string { return m.request(step).all }

func (m *Model) request(step int) request {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.requests {
		if r.step == step {
			return r
		}
	}
	return request{}
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	api, ok := apiAt(r.URL.Path)
	var body map[string]any
	if !ok || json.NewDecoder(r.Body).Decode(&body) != nil {
		http.NotFound(w, r)
		return
	}
	// A request without tools is the CLI's own housekeeping, such as naming the
	// session, and takes no step.
	step, id, text := Say("Done."), 0, flatten(body)
	messages, _ := body[api.messages].([]any)
	m, whose := m.modelFor(messages)
	if tools, _ := body["tools"].([]any); len(tools) > 0 {
		step, id = m.take(text, flatten(sinceLastAnswer(messages)))
	}
	if step.before != nil {
		step.before()
	}
	switch {
	case step.hang:
		select {
		case <-r.Context().Done():
		case <-m.done:
		}
	case step.status != 0:
		refuse(w, step.status)
	default:
		a := answer{id: fmt.Sprintf("call_%s%d", whose, id), text: step.say}
		if step.call != nil {
			api.folder = cmp.Or(step.folder, api.folder)
			a.call = new(step.call(api.cli, m.workingFolder(api, text)))
		}
		w.Header().Set("Content-Type", "text/event-stream")
		api.stream(events{w}, a)
	}
}

func (m *Model) take(all, news string) (step Step, id int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, request{m.next, all, news})
	step = Say("Done.")
	if m.next < len(m.steps) {
		step = m.steps[m.next]
	}
	m.failures++
	if step.status == 0 || m.failures == step.times {
		m.next++
		m.failures = 0
	}
	return step, len(m.requests)
}

// workingFolder reads where the agent works from what it tells its model.
func (m *Model) workingFolder(api api, text string) string {
	match := regexp.MustCompile(api.folder).FindStringSubmatch(text)
	if match == nil {
		m.t.Errorf("%s did not tell its model where it works", api.cli)
		return ""
	}
	return match[1]
}

func sinceLastAnswer(messages []any) []any {
	for i, message := range slices.Backward(messages) {
		if isAnswer(message) {
			return messages[i+1:]
		}
	}
	return messages
}

func isAnswer(message any) bool {
	m, _ := message.(map[string]any)
	return m["role"] == "assistant" || m["role"] == "model" || m["type"] == "function_call" || m["type"] == "custom_tool_call"
}

// flatten joins the strings in a JSON value, so that tests can search them
// without regard to an API's shape or to escaping.
func flatten(value any) string {
	var b strings.Builder
	switch v := value.(type) {
	case string:
		return v + "\n"
	case []any:
		for _, item := range v {
			b.WriteString(flatten(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			b.WriteString(flatten(v[key]))
		}
	}
	return b.String()
}
