package gate

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/spec/intent"
)

func TestABrokenPolicyFileIsNamed(t *testing.T) {
	for i, name := range PolicyFiles {
		var sources Sources
		sources.Fixed[i] = []byte("\xff: [\n")
		if _, err := ParsePolicy(sources); !fault.Is(err, fault.Config) || !strings.Contains(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTheRefusalNamesTheOpenIntents(t *testing.T) {
	p := gateOf(t, "").Policy
	if got := fmt.Sprint(p.IntentRequired("").Details["open_intents"]); got != "[A ALL NONE AFTER-DONE]" || len(p.Warnings()) == 0 {
		t.Errorf("got %s, and the warnings %q", got, p.Warnings())
	}
	if empty, _ := ParsePolicy(Sources{}); !strings.Contains(empty.IntentRequired("").Next, "No intent is open") {
		t.Error("an agent is not told that there is nothing to select")
	}
}

func TestWhereALinkLeadsIsProtected(t *testing.T) {
	p := gateOf(t, "").Policy
	linked := p.WithLinks([]string{"src/cfg/settings.json"})
	if !linked.Protected("src/Cfg/settings.json") || linked.Protected("src/cfg/other.json") || p.Protected("src/cfg/settings.json") {
		t.Error("the link's target, and only that, must be protected")
	}
	if p.WithLinks(nil) != p || !slices.Contains(Linkable(), ".claude/settings.json") || string(linked.Sources().Fixed[1]) != testIntents {
		t.Error("the rest of the policy must stay as it is")
	}
}

func TestNoScopeReachesProtectedOrForbiddenPaths(t *testing.T) {
	p := gateOf(t, "").Policy
	for path, reachable := range map[string]bool{"docs/a": true, ".mcp.json": false, "vendor/a": false} {
		if err := p.CheckReachable("A", []string{path}); (err == nil) != reachable {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestAnotherBranchsIntentsCountOnlyIfTheyAllowMore(t *testing.T) {
	p := gateOf(t, "").Policy
	for intents, looser := range map[string]bool{
		`[{id: ALL, status: IN_PROGRESS, scope: "**"}]`: false,
		`[{id: NEW, status: done, scope: "**"}]`:        false,
		`[{id: NEW, scope: "**"}]`:                      true,
		`[{id: DONE, scope: "**"}]`:                     true,
		`[{id: NONE, scope: "**"}]`:                     true,
		`[`:                                             true,
	} {
		if got := p.RulesIn(Effects{FromCommits: []File{{Path: intent.File, After: text(intents)}}}); (len(got) > 0) != looser {
			t.Errorf("%s: %v", intents, got)
		}
	}
}

func TestWhatMayBeRead(t *testing.T) {
	p, err := ParsePolicy(Sources{Fixed: [3][]byte{[]byte("secrets: [vault/*]"), []byte(`[{id: WIDE, scope: "**"}, {id: KEYS, scope: ["config/*.pem", .env]}, {id: DONE, status: done, scope: [.env]}]`)}})
	if err != nil {
		t.Fatal(err)
	}
	for _, each := range []struct {
		policy   ReadPolicy
		path     string
		readable bool
	}{
		{p.ReadPolicy("WIDE"), ".env.example", true},
		{p.ReadPolicy("WIDE"), ".env", false},
		{p.ReadPolicy("WIDE"), "vault/a", false},
		{p.ReadPolicy("WIDE"), ".git/config", false},
		{p.ReadPolicy("KEYS"), ".env", true},
		{p.ReadPolicy("KEYS"), "config/tls.pem", true},
		{p.ReadPolicy("DONE"), ".env", false},
		{ReadPolicyOf(nil), "vault/a", true},
		{ReadPolicyOf([]string{"vault/*"}), "vault/a", false},
	} {
		if err := each.policy.Check(each.path); (err == nil) != each.readable {
			t.Errorf("%s under %v: %v", each.path, each.policy.scope, err)
		}
	}
	if !p.Secret("a/ID_RSA") {
		t.Error("a private key is no secrets file")
	}
}

func TestTheDefaultBranchsRulesAreTheTeamsOwn(t *testing.T) {
	p := gateOf(t, "").Policy
	published := []File{{Path: intent.File, After: text(`[{id: THEIRS, scope: [a]}]`)}, {Path: ".mcp.json", After: text("{}")}}
	for _, each := range []struct {
		file   File
		looser bool
	}{
		{File{Path: intent.File, After: text(`[{id: ALL, scope: "**"}, {id: THEIRS, scope: [a]}]`)}, false},
		{File{Path: intent.File, After: text(`[{id: THEIRS, scope: [a, b]}]`)}, true},
		{File{Path: intent.Dir + "/NEW.yaml", After: text(`scope: [a]`)}, true},
		{File{Path: ".mcp.json", After: text("{}")}, false},
		{File{Path: ".mcp.json", After: text("{ }")}, true},
		{File{Path: ".mcp.json"}, true},
	} {
		if got := p.RulesIn(Effects{FromCommits: []File{each.file}, Published: published}); (len(got) > 0) != each.looser {
			t.Errorf("%s with %q: %v", each.file.Path, each.file.After.Bytes(), got)
		}
	}
}
