//go:build bench

package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
	"remit/internal/workspace"
	"remit/trace"
)

// The benchmarks named Flat check that what an agent pays for one action does not grow with the repository.

const moduleFiles = 50

// newProject makes a TypeScript project with the contracts that remit discovers for it, among them one against cycles.
// It has modules of 50 files. Each file imports the one before it, and each module's first imports the last of module 0.
func newProject(b *testing.B, count int) *remittest.Repo {
	files := remittest.Files{
		".orchestration/active_intents.yaml": serveIntents, "src/price.ts": sevenKB(0), ".gitignore": "node_modules\n",
		"package.json": `{"name": "shop"}`, "tsconfig.json": "{}", "node_modules/left-pad/index.js": "",
	}
	for i := range count {
		var text strings.Builder
		if i%moduleFiles > 0 {
			fmt.Fprintf(&text, "import { step0 as previous } from './file%d';\n", i%moduleFiles-1)
		} else if i > 0 {
			fmt.Fprintf(&text, "import { step0 as previous } from '../module0/file%d';\n", moduleFiles-1)
		}
		for j := range 30 {
			fmt.Fprintf(&text, "\nexport function step%d(amount: number): number {\n  return amount * %d;\n}\n", j, i+j)
		}
		files[fmt.Sprintf("src/module%d/file%d.ts", i/moduleFiles, i%moduleFiles)] = text.String()
	}
	r := remittest.NewRepo(b, files)
	r.Remit("discover", "--write").OK()
	if r.Run("grep", "-rq", "type: cycles", ".orchestration/contracts").Exit != 0 {
		b.Fatal("no contract against cycles was discovered")
	}
	r.Commit("Add contracts")
	r.Git("status") // refreshes git's index, as use would have
	r.Run("sync").OK()
	return r
}

func timed(r *remittest.Repo, program string, args ...string) time.Duration {
	started := time.Now()
	r.Run(program, args...).OK()
	return time.Since(started)
}

func selected(b *testing.B, r *remittest.Repo) *wire {
	w, _ := dialWire(b, r.Command("remit", "serve"))
	w.call("select_active_intent", remittest.Args{"intent_id": "A"})
	return w
}

// BenchmarkFlatNewFile times the writing of a new file in 20,000 files and in 2,000. Its import
// leads to 100 others. In the worst case, it imports every module, and so leads to every file.
func BenchmarkFlatNewFile(b *testing.B) {
	var byServer, byHooks, worst [2]func(int) time.Duration
	for n, count := range []int{20_000, 2000} {
		r := newProject(b, count)
		server, agent := selected(b, r), newAgent(b, r)
		var everything strings.Builder
		for module := range count / moduleFiles {
			fmt.Fprintf(&everything, "import '../module%d/file%d';\n", module, moduleFiles-1)
		}
		content := fmt.Sprintf("import '../module1/file%d';\n", moduleFiles-1)
		serve := func(name, content string) func(int) time.Duration {
			return func(i int) time.Duration {
				return server.call("write_to_file", remittest.Args{"path": fmt.Sprintf("src/module2/%s%d.ts", name, i), "content": content})
			}
		}
		byServer[n], worst[n] = serve("served", content), serve("main", everything.String())
		byHooks[n] = func(i int) time.Duration { return agent.write(fmt.Sprintf("src/module2/hooked%d.ts", i), content) }
	}
	alternate(b, "server", 31, byServer[0], byServer[1])
	alternate(b, "hooks", 31, byHooks[0], byHooks[1])
	alternate(b, "worst", 5, worst[0], worst[1])
}

// BenchmarkFlatSearch times search_files in 20,000 files of 2 KB, beside git grep. No pattern matches, so all are read.
func BenchmarkFlatSearch(b *testing.B) {
	r := newProject(b, 20_000)
	server := selected(b, r)
	for _, c := range []struct{ name, ours, flags, theirs string }{
		{"literal", "needle[0-9]", "-E", "needle[0-9]"},
		{"any-case", "(?i)todo|fixme", "-Ei", "todo|fixme"},
		{"no-literal", "[A-Z]{2}[0-9]{4}", "-E", "[A-Z]{2}[0-9]{4}"},
	} {
		alternate(b, c.name, 7, func(int) time.Duration {
			return server.call("search_files", remittest.Args{"pattern": c.ours})
		}, func(int) time.Duration {
			started := time.Now()
			r.Run("git", "grep", "--untracked", "-n", c.flags, c.theirs)
			return time.Since(started)
		})
	}
}

// BenchmarkFlatRecords compares 100,000 records in 10,000 committed files with a tenth of both.
// It times the first select, with no index, and the rest once that is built.
func BenchmarkFlatRecords(b *testing.B) {
	var repos [2]*remittest.Repo
	var servers [2]*wire
	for n, commits := range []int{10_000, 1000} {
		r := newProject(b, 200)
		addHistory(b, r, commits)
		server, _ := dialWire(b, r.Command("remit", "serve"))
		if first := server.call("select_active_intent", remittest.Args{"intent_id": "A"}); n == 0 {
			b.ReportMetric(first.Seconds()*1000, "first-select-ms")
		}
		server.call("read_file", remittest.Args{"path": "src/price.ts"})
		for i := range 10 {
			server.call("write_to_file", remittest.Args{"path": "src/price.ts", "content": sevenKB(i + 1)})
			if r.Git("add", "--all"); i < 9 {
				r.Commit("Work")
			}
		}
		if first := timed(r, "remit", "blame", "src/price.ts"); n == 0 {
			b.ReportMetric(first.Seconds()*1000, "first-blame-ms")
		}
		server.close()
		buildIndex(b, r)
		if !strings.Contains(r.Remit("audit", "--staged", "--require-trace").OK(), "Measure") {
			b.Fatal("the audit did not trace the staged change")
		}
		repos[n], servers[n] = r, selected(b, r)
	}
	selecting := func(w *wire) func(int) time.Duration {
		return func(int) time.Duration { return w.call("select_active_intent", remittest.Args{"intent_id": "A"}) }
	}
	alternate(b, "select", 101, selecting(servers[0]), selecting(servers[1]))
	for name, line := range map[string]string{"blame": "blame src/price.ts", "audit": "audit --staged", "log": "trace log --since 1h"} {
		running := func(r *remittest.Repo) func(int) time.Duration {
			return func(int) time.Duration { return timed(r, "remit", strings.Fields(line)...) }
		}
		alternate(b, name, 21, running(repos[0]), running(repos[1]))
	}
}

// addHistory commits files under trace/ that hold ten records each, from a year ago. Each record adds a function.
func addHistory(b *testing.B, r *remittest.Repo, commits int) {
	ws, err := workspace.At(r.Dir)
	if err != nil {
		b.Fatal(err)
	}
	ws.Git = nil // remit then keeps to one file, which is divided below
	ledger := trace.Open(ws)
	w, err := ledger.Lock(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	var files []string
	for i := range commits * 10 {
		record := &trace.Record{Event: trace.WriteEnd, IntentID: fmt.Sprint("OLD-", i/100), Timestamp: time.Now().AddDate(-1, 0, 0)}
		content := fmt.Appendf(nil, "export function old%d(amount: number): number {\n  check(amount);\n  return amount + %[1]d;\n}\n", i)
		record.AddFile(trace.Edit{Path: fmt.Sprintf("src/old/%d.ts", i/20), After: &workspace.Content{Data: content}}, trace.Author{})
		if err := w.Append(record); err != nil {
			b.Fatal(err)
		}
		if i%10 == 0 {
			files = append(files, fmt.Sprintf("%s/%s-%.12s.jsonl", trace.SharedDir, record.Timestamp.Format("20060102T150405.000Z"), strings.TrimPrefix(record.Hash, "sha256:")))
		}
	}
	w.Unlock()
	r.Run("rm", "-r", trace.SharedDir, filepath.Join(ws.StateDir, "head")).OK()
	lines := strings.SplitAfter(r.Read(trace.LedgerFile), "\n")
	for i, file := range files {
		r.Write(file, strings.Join(lines[10*i:][:10], ""))
	}
	r.Write(".git/info/exclude", trace.LedgerFile+"\n"+trace.MapFile+"\n")
	r.Git("config", "gc.auto", "0")
	r.Commit("Years of work")
	r.Git("gc", "--quiet")
}

func buildIndex(b *testing.B, r *remittest.Repo) {
	ws, err := workspace.At(r.Dir)
	if err != nil {
		b.Fatal(err)
	}
	index := trace.NewIndex(trace.Open(ws))
	defer index.Close()
	if _, err := index.Recent(b.Context(), "A", 1); err != nil {
		b.Fatal(err)
	}
	if err := index.UpdateLookup(b.Context()); err != nil {
		b.Fatal(err)
	}
	r.Run("sync").OK()
}
