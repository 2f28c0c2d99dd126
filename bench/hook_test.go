//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

// BenchmarkHook times the hook before a 7 KB write, from the start of its
// process to the end, beside an empty Go program that is given the same input.
func BenchmarkHook(b *testing.B) {
	empty := remittest.NewFolder(b, remittest.Files{"go.mod": "module empty\n", "main.go": "package main\n\nfunc main() {}\n"})
	build := exec.CommandContext(b.Context(), "go", "build", "-o", "empty")
	build.Dir = empty.Dir
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	content := strings.Repeat("export const answer = compute(6, 7);\n", 190)
	r := remittest.NewRepo(b, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents:\n  - {id: A, name: Rotate tokens, owned_scope: [src/auth]}\n",
		"src/auth/token.ts":                  content,
	})
	run := func(tool string, input remittest.Args, program string, args ...string) time.Duration {
		payload, _ := json.Marshal(remittest.Args{"session_id": "one", "cwd": r.Dir, "tool_name": tool, "tool_input": input})
		cmd := r.Command(program, args...)
		cmd.Stdin = bytes.NewReader(payload)
		began := time.Now()
		if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
			b.Fatalf("%s did not pass in silence: %v: %s", program, err, out)
		}
		return time.Since(began)
	}
	run("mcp__remit__select_active_intent", remittest.Args{"intent_id": "A"}, "remit", "hook", "claude", "PostToolUse")
	write := remittest.Args{"file_path": r.Path("src/auth/token.ts"), "content": "// changed\n" + content}
	measure := func(ledger string) {
		var ours, peer []time.Duration
		for range 400 {
			ours = append(ours, run("Write", write, "remit", "hook", "claude", "PreToolUse"))
			peer = append(peer, run("Write", write, empty.Path("empty")))
		}
		slices.Sort(ours)
		slices.Sort(peer)
		b.ReportMetric(ours[len(ours)/2].Seconds()*1000, "ms/"+ledger)
		b.ReportMetric(float64(ours[len(ours)/2])/float64(peer[len(peer)/2]), "x-empty-program/"+ledger)
	}
	measure("new-ledger")
	fillLedger(b, r, 1_000_000)
	measure("million-records")
}
