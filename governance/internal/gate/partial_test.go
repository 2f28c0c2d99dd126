package gate

import (
	"errors"
	"strings"
	"testing"
)

func TestDroppable(t *testing.T) {
	code, stray, vendored := Written{Path: "src/a", Edited: true}, Written{Path: "other/b"}, Written{Path: "vendor/v"}
	rules := Written{Path: ".orchestration/config.yaml", Edited: true}
	for name, c := range map[string]struct {
		config, intent string
		written        []Written
		keep           bool
		want           string
	}{
		"nothing out of scope unless asked":     {"", "A", []Written{code, stray}, false, ""},
		"all that the intent may not change":    {"", "A", []Written{code, stray, vendored, {Path: ".mcp.json"}}, true, "other/b vendor/v .mcp.json"},
		"rules that were edited with the code":  {"", "ALL", []Written{code, rules}, false, rules.Path},
		"but not alone":                         {"", "ALL", []Written{rules}, false, ""},
		"unless only their layout changed":      {"", "ALL", []Written{{Path: rules.Path, Edited: true, Reformatted: true}}, false, rules.Path},
		"nor new rules":                         {"", "ALL", []Written{code, {Path: rules.Path}}, false, ""},
		"nothing under a closed intent":         {"", "DONE", []Written{code, stray}, true, ""},
		"nothing that observe mode would allow": {"mode: observe", "A", []Written{stray, rules}, true, rules.Path},
	} {
		if got := strings.Join(gateOf(t, c.config).Droppable(c.intent, c.written, c.keep), " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestGitSettingsAndDroppedStashesAsk(t *testing.T) {
	const auto = "autonomy: autonomous"
	settings, stashes := Effects{GitSettings: files(".git/config")}, Effects{DroppedStashes: files("other/b src/a")}
	for _, c := range []struct {
		config, intent, line string
		effects              Effects
		want                 string
	}{
		{auto, "ALL", "npm install", settings, "it changes git's settings: .git/config"},
		{"mode: observe", "", "npm install", settings, "it changes git's settings: .git/config"},
		{auto, "A", "git stash drop", stashes, "it drops stashed work outside the scope: other/b"},
		{auto, "", "git stash drop", stashes, "it drops stashed work outside the scope: other/b, src/a"},
		{auto, "ALL", "git stash drop", stashes, ""},
		{"", "A", "git stash drop", stashes, ""}, // its text was asked about
	} {
		_, err := gateOf(t, c.config).Admit(Change{Cause: Cause{Intent: c.intent}, Command: command(t, c.line), Effects: c.effects}, Consent{})
		got := ""
		if question, asks := errors.AsType[*Question](err); asks {
			got = strings.Join(question.Reasons(), "; ")
		} else if err != nil {
			t.Fatal(err)
		}
		if got != c.want {
			t.Errorf("%s under %q with %q: asks %q, want %q", c.line, c.intent, c.config, got, c.want)
		}
	}
}
