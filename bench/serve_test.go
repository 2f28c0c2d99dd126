//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
	"remit/internal/workspace"
	"remit/trace"
)

const serveIntents = "active_intents:\n  - {id: A, name: Measure, status: IN_PROGRESS, owned_scope: [\"src/**\"]}\n"

// wire is a minimal MCP client, so that the time measured is the server's.
type wire struct {
	b   *testing.B
	cmd *exec.Cmd
	in  io.WriteCloser
	out *bufio.Reader
}

// dialWire starts a server, and returns how long it took to list its tools.
func dialWire(b *testing.B, cmd *exec.Cmd) (*wire, time.Duration) {
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	w := &wire{b, cmd, in, bufio.NewReader(out)}
	started := time.Now()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(w.close)
	w.request("initialize", json.RawMessage(`{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`))
	fmt.Fprintln(in, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	w.request("tools/list", struct{}{})
	return w, time.Since(started)
}

func (w *wire) close() {
	w.in.Close()
	_ = w.cmd.Wait() // it may have been closed already
}

func (w *wire) request(method string, params any) time.Duration {
	line, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": time.Now().UnixMicro(), "method": method, "params": params})
	line = append(line, '\n')
	started := time.Now()
	_, _ = w.in.Write(line) // a failed write shows as a missing answer
	answer, err := w.out.ReadBytes('\n')
	took := time.Since(started)
	if err != nil || !bytes.Contains(answer, []byte(`"result"`)) || bytes.Contains(answer, []byte(`"isError":true`)) {
		w.b.Fatalf("%s: %v %.500s", method, err, answer)
	}
	return took
}

func (w *wire) call(tool string, args remittest.Args) time.Duration {
	return w.request("tools/call", map[string]any{"name": tool, "arguments": args})
}

func (w *wire) peakKB() (kb float64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.cmd.Process.Pid))
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &kb); err != nil {
		w.b.Fatal("peak memory is read from /proc: ", err)
	}
	return kb
}

// sevenKB is a TypeScript file in which each version changes a tenth of the functions.
func sevenKB(version int) string {
	var text strings.Builder
	for i := 0; text.Len() < 7000; i++ {
		rate := i
		if i%10 == 0 {
			rate += version
		}
		fmt.Fprintf(&text, "export function price%d(amount: number): number {\n  return amount * %d;\n}\n\n", i, rate)
	}
	return text.String()
}

// BenchmarkServeParsed is the write of BenchmarkServe in the languages that have no lexer, where each write costs a parse.
func BenchmarkServeParsed(b *testing.B) {
	for file, form := range map[string]*strings.Replacer{
		"src/price.rs":   strings.NewReplacer("export function", "pub fn", "): number", ") -> u64", "number", "u64"),
		"src/Price.java": strings.NewReplacer("export function", "static long", "amount: number): number", "long amount)"),
	} {
		b.Run(filepath.Ext(file)[1:], func(b *testing.B) {
			text := func(version int) string {
				if filepath.Ext(file) == ".java" {
					return "class Price {\n" + form.Replace(sevenKB(version)) + "}\n"
				}
				return form.Replace(sevenKB(version))
			}
			r := remittest.NewRepo(b, remittest.Files{".orchestration/active_intents.yaml": serveIntents, file: text(0)})
			plain := remittest.NewFolder(b, remittest.Files{file: text(0)})
			ours, _ := dialWire(b, r.Command("remit", "serve"))
			theirs, _ := dialWire(b, plain.Command("node", referenceServer(b), plain.Dir))
			ours.call("select_active_intent", remittest.Args{"intent_id": "A"})
			alternate(b, "write", 1000, func(i int) time.Duration {
				return ours.call("write_to_file", remittest.Args{"path": file, "content": text(i + 1)})
			}, func(i int) time.Duration {
				return theirs.call("write_file", remittest.Args{"path": plain.Path(file), "content": text(i + 1)})
			})
			b.ReportMetric(ours.peakKB()/theirs.peakKB(), "memory-ratio")
		})
	}
}

func referenceServer(b *testing.B) string {
	return filepath.Join(thirdparty.Npm(b, "@modelcontextprotocol/server-filesystem@2026.8.31"), "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")
}

// alternate runs two functions in turn, and reports their medians and the ratio.
func alternate(b *testing.B, name string, rounds int, ours, theirs func(i int) time.Duration) {
	var a, p []time.Duration
	for i := range rounds {
		a, p = append(a, ours(i)), append(p, theirs(i))
	}
	slices.Sort(a)
	slices.Sort(p)
	b.ReportMetric(a[rounds/2].Seconds()*1000, name+"-ms")
	b.ReportMetric(p[rounds/2].Seconds()*1000, name+"-peer-ms")
	b.ReportMetric(a[rounds/2].Seconds()/p[rounds/2].Seconds(), name+"-ratio")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkServe compares remit with the reference file server, which checks and
// syncs nothing.
func BenchmarkServe(b *testing.B) {
	server := referenceServer(b)
	r := remittest.NewRepo(b, remittest.Files{".orchestration/active_intents.yaml": serveIntents, "src/price.ts": sevenKB(0)})
	plain := remittest.NewFolder(b, remittest.Files{"src/price.ts": sevenKB(0)})
	start := func(command func() *exec.Cmd) func(int) time.Duration {
		return func(int) time.Duration {
			w, took := dialWire(b, command())
			w.close()
			return took
		}
	}
	remit := func() *exec.Cmd { return r.Command("remit", "serve") }
	reference := func() *exec.Cmd { return plain.Command("node", server, plain.Dir) }
	alternate(b, "start", 11, start(remit), start(reference))

	ours, _ := dialWire(b, remit())
	theirs, _ := dialWire(b, reference())
	ours.call("select_active_intent", remittest.Args{"intent_id": "A"})
	alternate(b, "write", 1000, func(i int) time.Duration {
		return ours.call("write_to_file", remittest.Args{"path": "src/price.ts", "content": sevenKB(i + 1)})
	}, func(i int) time.Duration {
		return theirs.call("write_file", remittest.Args{"path": plain.Path("src/price.ts"), "content": sevenKB(i + 1)})
	})
	b.ReportMetric(ours.peakKB()/1024, "memory-MB")
	b.ReportMetric(ours.peakKB()/theirs.peakKB(), "memory-ratio")
}

// BenchmarkLongLedger compares a ledger of a million records with one of a thousand.
func BenchmarkLongLedger(b *testing.B) {
	var servers []*wire
	for _, records := range []int{1_000_000, 1000} {
		r := remittest.NewRepo(b, remittest.Files{".orchestration/active_intents.yaml": serveIntents, "src/price.ts": sevenKB(0)})
		fillLedger(b, r, records)
		r.Remit("intent", "show", "A").OK() // builds the index, which normal use keeps up to date
		w, _ := dialWire(b, r.Command("remit", "serve"))
		servers = append(servers, w)
	}
	selecting := func(w *wire) func(int) time.Duration {
		return func(int) time.Duration { return w.call("select_active_intent", remittest.Args{"intent_id": "A"}) }
	}
	writing := func(w *wire) func(int) time.Duration {
		return func(i int) time.Duration {
			return w.call("write_to_file", remittest.Args{"path": "src/price.ts", "content": sevenKB(i + 1)})
		}
	}
	alternate(b, "select", 300, selecting(servers[0]), selecting(servers[1]))
	alternate(b, "write", 500, writing(servers[0]), writing(servers[1]))
	b.ReportMetric(servers[0].peakKB()/servers[1].peakKB(), "memory-ratio")
}

// fillLedger appends real, linked records of changes to 500 files under the intent A.
func fillLedger(b *testing.B, r *remittest.Repo, records int) {
	ws, err := workspace.At(r.Dir)
	if err != nil {
		b.Fatal(err)
	}
	ws.Git = nil // looking at HEAD for each record would take most of the time
	w, err := trace.Open(ws).Lock(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	defer w.Unlock()
	for i := range records {
		record := &trace.Record{Event: trace.WriteEnd, IntentID: "A", ToolName: "edit_file", MutationClass: trace.Evolution}
		record.AddFile(trace.Edit{Path: fmt.Sprintf("src/old/%d.txt", i%500), After: &workspace.Content{Data: fmt.Appendln(nil, "line", i)}}, trace.Author{URL: "remit://connections/bench"})
		if err := w.Append(record); err != nil {
			b.Fatal(err)
		}
	}
	if out, err := exec.CommandContext(b.Context(), "sync").CombinedOutput(); err != nil {
		b.Fatal(err, string(out))
	}
}
