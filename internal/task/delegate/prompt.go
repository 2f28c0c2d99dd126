package delegate

import (
	"context"
	_ "embed" // for the prompt
	"fmt"
	"slices"
	"strings"
	"text/template"

	"remit/governance"
	"remit/internal/task"
	"remit/internal/workspace"
	"remit/trace"
)

//go:embed prompt.md
var promptText string

// openingPrompt returns the prompt that begins a session. It holds everything that a new agent needs to take over the
// task.
func (r *run) openingPrompt(ctx context.Context, t task.Task) (string, error) {
	briefing, err := r.Repo.Brief(ctx, t.Intent)
	if err != nil {
		return "", err
	}
	var prompt strings.Builder
	if err := template.Must(template.New("prompt").Parse(promptText)).Execute(&prompt, struct {
		task.Task
		Briefing, AskTool, RetryNote string
	}{t, briefing, askTool(t), retryNote(t)}); err != nil {
		return "", err
	}
	text := strings.TrimSpace(prompt.String())
	if _, err := r.Repo.Note(ctx, governance.Note{Cause: cause(t), Event: trace.PromptGenerated,
		Payload: governance.Payload{"message": fmt.Sprint("for attempt ", len(t.Attempts)), "prompt_hash": workspace.Hash([]byte(text))}}); err != nil {
		return "", err
	}
	return text, r.claim.SaveText(task.Prompt, text)
}

// askTool names the tool with which a task's agent asks a question. Gemini hides any tool named ask_user, because that
// is also the name of its own dialog, which it cannot show here.
func askTool(t task.Task) string {
	if t.Chosen == "gemini" {
		return "ask_person"
	}
	return "ask_user"
}

// retryNote tells a new attempt how the earlier ones ended.
func retryNote(t task.Task) string {
	earlier := t.Attempts[:len(t.Attempts)-1]
	for _, a := range slices.Backward(earlier) {
		switch a.Outcome {
		case task.Refused:
			return fmt.Sprintf("The work in your folder has not passed. Fix this, and end your turn again:\n%s\n", a.Detail)
		case task.Passed:
			return ""
		}
	}
	if len(earlier) > 0 {
		return "An earlier attempt was cut short. Whatever it did is in your folder: go on from there.\n"
	}
	return ""
}
