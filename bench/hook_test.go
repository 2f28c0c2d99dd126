//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

// An agent plays Claude Code's part: it runs remit's hooks around its own tools. It times
// each hook from the start of its process to the end.
type agent struct {
	*remittest.Repo
	b *testing.B
	// program stands in for remit, if it is set.
	program string
}

func newAgent(b *testing.B, r *remittest.Repo) agent {
	a := agent{Repo: r, b: b}
	a.hook("PostToolUse", "mcp__remit__select_active_intent", remittest.Args{"intent_id": "A"})
	return a
}

func (a agent) hook(event, tool string, input remittest.Args) time.Duration {
	payload, _ := json.Marshal(remittest.Args{"session_id": "one", "cwd": a.Dir, "tool_name": tool, "tool_input": input})
	cmd := a.Command("remit", "hook", "claude", event)
	if a.program != "" {
		cmd = a.Command(a.program)
	}
	cmd.Stdin = bytes.NewReader(payload)
	began := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
		a.b.Fatalf("%s of %s did not pass in silence: %v: %s", event, tool, err, out)
	}
	return time.Since(began)
}

// write returns the time of both hooks of a write.
func (a agent) write(path, content string) time.Duration {
	input := remittest.Args{"file_path": a.Path(path), "content": content}
	before := a.hook("PreToolUse", "Write", input)
	if a.program == "" {
		a.Write(path, content)
	}
	return before + a.hook("PostToolUse", "Write", input)
}

// command returns the time of both hooks of a shell command, whose effect is that of do.
func (a agent) command(line string, do func()) time.Duration {
	before := a.hook("PreToolUse", "Bash", remittest.Args{"command": line})
	do()
	return before + a.hook("PostToolUse", "Bash", remittest.Args{"command": line})
}

func (a agent) beforeWrite(i int) time.Duration {
	return a.hook("PreToolUse", "Write", remittest.Args{"file_path": a.Path("src/price.ts"), "content": sevenKB(i + 1)})
}

func (a agent) rewrite(i int) time.Duration { return a.write("src/price.ts", sevenKB(i+1)) }

func (a agent) wantChanges(n int) {
	if got := len(a.Records("write_end")); got != n {
		a.b.Fatalf("%d changes were recorded, and %d made", got, n)
	}
}

// BenchmarkHook times the hooks of a 7 KB write, beside an empty Go program that is run as often, with the same input.
func BenchmarkHook(b *testing.B) {
	empty := remittest.NewFolder(b, remittest.Files{"go.mod": "module empty\n", "main.go": "package main\n\nfunc main() {}\n"})
	build := exec.CommandContext(b.Context(), "go", "build", "-o", "empty")
	build.Dir = empty.Dir
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	ours := newAgent(b, newProject(b, 2000))
	peer := agent{Repo: ours.Repo, b: b, program: empty.Path("empty")}
	b.Run("new-ledger", func(b *testing.B) {
		alternate(b, "before", 200, ours.beforeWrite, peer.beforeWrite)
		alternate(b, "both", 200, ours.rewrite, peer.rewrite)
		ours.wantChanges(200)
	})
	b.Run("million-records", func(b *testing.B) {
		fillLedger(b, ours.Repo, 1_000_000)
		alternate(b, "before", 200, ours.beforeWrite, peer.beforeWrite)
		alternate(b, "both", 200, ours.rewrite, peer.rewrite)
	})
}

// BenchmarkFlatShell times both hooks of a shell command in 20,000 files, beside one git status.
func BenchmarkFlatShell(b *testing.B) {
	const rounds = 21
	a := newAgent(b, newProject(b, 20_000))
	status := func(int) time.Duration { return timed(a.Repo, "git", "status", "--porcelain") }
	alternate(b, "reads", rounds, func(int) time.Duration { return a.command("ls src", func() {}) }, status)
	alternate(b, "changes-nothing", rounds, func(int) time.Duration { return a.command("npm test", func() {}) }, status)
	alternate(b, "changes-a-file", rounds, func(i int) time.Duration {
		return a.command("npm run format", func() { a.Write("src/price.ts", sevenKB(i+1)) })
	}, status)
	a.wantChanges(rounds)
}

// BenchmarkFlatIntents times the hooks of a write with 5,000 intents and with 50, declared in either way.
func BenchmarkFlatIntents(b *testing.B) {
	for _, layout := range []string{"one-file", "a-file-each"} {
		b.Run(layout, func(b *testing.B) {
			var agents []agent
			for _, count := range []int{5000, 50} {
				r := newProject(b, 200)
				var list strings.Builder
				for i := range count - 1 {
					entry := fmt.Sprintf("id: INT-%d\nname: Finished work %[1]d\nstatus: COMPLETED\nowned_scope: [src/old%[1]d/**]\n", i)
					if layout == "a-file-each" {
						r.Write(fmt.Sprintf(".orchestration/intents/INT-%d.yaml", i), entry)
					} else {
						list.WriteString("  - " + strings.ReplaceAll(strings.TrimSpace(entry), "\n", "\n    ") + "\n")
					}
				}
				r.Write(".orchestration/active_intents.yaml", serveIntents+list.String())
				r.Commit("Declare intents")
				agents = append(agents, newAgent(b, r))
			}
			alternate(b, "before", 101, agents[0].beforeWrite, agents[1].beforeWrite)
			alternate(b, "both", 101, agents[0].rewrite, agents[1].rewrite)
			agents[0].wantChanges(101)
		})
	}
}
