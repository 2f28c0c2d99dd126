package hook

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"remit/internal/clients"
	"remit/internal/workspace"
)

// The files that each call would leave, if each held "a\nb\n" before.
var calls = map[string]string{
	`"tool_name": "Delete", "tool_input": {"file_path": "x"}`:                                                                                                     `/p/x=gone`,
	`"tool_name": "edit", "tool_input": {"filePath": "x", "oldString": "\n", "newString": "", "replaceAll": true}`:                                                `/p/x="ab"`,
	`"tool_name": "insert_edit_into_file", "tool_input": {"filePath": "x", "code": "c"}`:                                                                          `/p/x="a\nb\nc"`,
	`"tool_name": "apply_patch", "tool_input": {"patchText": "*** Delete File: x"}`:                                                                               `/p/x=gone`,
	`"tool_name": "multi_replace_string_in_file", "tool_input": {"replacements": [{"filePath": "x", "oldString": "a\n"}, {"filePath": "y", "oldString": "b\n"}]}`: `/p/x="b\n" /p/y="a\n"`,
	`"tool_name": "Read", "tool_input": 7`:                                                                                                                        "",
	`"tool_name": "mcp__db__query", "tool_input": {"path": "x"}`:                                                                                                  "",
	`"tool_name": "Write", "tool_input": {"file_path": "x", "content": ""}`:                                                                                       `/p/x=""`,
	`"tool_name": "Edit", "tool_input": {"path": "/q/x", "old_str": "a", "new_str": "$1"}`:                                                                        `/q/x="$1\nb\n"`,
	`"tool_name": "replace", "tool_input": {"file_path": "x", "old_string": " a ", "new_string": "c"}`:                                                            `/p/x="a\nb\nc"`,
	`"tool_name": "MultiEdit", "tool_input": {"file_path": "x", "edits": [{"old_string": "b\n"}]}`:                                                                `/p/x="a\n"`,
	`"tool_name": "NotebookEdit", "tool_input": {"notebook_path": "x", "new_source": "c"}`:                                                                        `/p/x="a\nb\nc"`,
	`"toolName": "create", "toolArgs": "{\"path\": \"x\", \"file_text\": \"c\"}"`:                                                                                 `/p/x="c"`,
	`"toolName": "str_replace_editor", "toolArgs": {"command": "view", "path": "x"}`:                                                                              "",
	`"toolName": "apply_patch", "toolArgs": "*** Begin Patch\n*** Add File: x y\n+c\n+\n*** End Patch"`:                                                           `/p/x y="c\n\n"`,
	`"tool_name": "Edit", "tool_input": "*** Update File: x\r\n@@ f\n-a\n+c\n@@\n b\n+d\n  *** Delete File: y "`:                                                  `/p/x="c\nb\nd\n" /p/y=gone`,
}

// senderOf returns the first agent that knows a payload's tool.
func senderOf(p payload) (agent *clients.Agent) {
	for _, name := range clients.AgentNames() {
		if agent, _ = clients.FindAgent(name); agent.KindOf(p.Tool) != clients.Unknown {
			break
		}
	}
	return agent
}

func TestActions(t *testing.T) {
	for call, want := range calls {
		p, err := readPayload(strings.NewReader(`{"cwd": "/p", ` + call + "}"))
		if err != nil {
			t.Fatal(err)
		}
		a, err := p.action(senderOf(p))
		var got []string
		for _, w := range a.writes {
			content := "gone"
			if after := w.predict(&workspace.Content{Data: []byte("a\nb\n")}); after != nil {
				content = fmt.Sprintf("%q", after.Data)
			}
			got = append(got, w.path+"="+content)
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s: %v, %v; want %s", call, got, err, want)
		}
	}
}

func FuzzPayload(f *testing.F) {
	for call := range calls {
		f.Add("{" + call + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := readPayload(strings.NewReader(text))
		if err != nil {
			return
		}
		p.Cwd = t.TempDir()
		a, _ := p.action(senderOf(p))
		for _, w := range a.writes {
			if !filepath.IsAbs(w.path) || (w.predict(nil) == nil) != w.delete {
				t.Errorf("%q gives %+v", text, w)
			}
		}
	})
}
