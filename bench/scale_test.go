//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

// BenchmarkManyFiles compares a repository of 100,000 files with one of 1,000,
// and the tools that must look at every file with git doing the same.
func BenchmarkManyFiles(b *testing.B) {
	var servers []*wire
	var large *remittest.Repo
	for _, count := range []int{1000, 100_000} {
		files := remittest.Files{".orchestration/active_intents.yaml": serveIntents, "src/price.ts": sevenKB(0)}
		for i := range count {
			files[fmt.Sprintf("lib/%d/%d.txt", i/100, i)] = fmt.Sprintln("file", i%100)
		}
		large = remittest.NewRepo(b, files)
		large.Run("sync").OK()
		w, _ := dialWire(b, large.Command("remit", "serve"))
		w.call("select_active_intent", remittest.Args{"intent_id": "A"})
		servers = append(servers, w)
	}
	writing := func(w *wire) func(int) time.Duration {
		return func(i int) time.Duration {
			return w.call("write_to_file", remittest.Args{"path": "src/price.ts", "content": sevenKB(i + 1)})
		}
	}
	alternate(b, "write", 300, writing(servers[1]), writing(servers[0]))
	for _, each := range []struct {
		name, tool string
		args       remittest.Args
		git        string
	}{
		{"list", "list_files", nil, "ls-files --cached --deleted --others --exclude-standard"},
		{"search", "search_files", remittest.Args{"pattern": "needle[0-9]"}, "grep --untracked -E needle[0-9]"},
		{"status", "workspace_status", nil, "status --porcelain"},
	} {
		alternate(b, each.name, 3, func(int) time.Duration { return servers[1].call(each.tool, each.args) }, func(int) time.Duration {
			started := time.Now()
			large.Run("git", strings.Fields(each.git)...)
			return time.Since(started)
		})
	}
	b.ReportMetric(servers[1].peakKB()/1024, "memory-MB")
}

// BenchmarkPastTheLimits reports how long each refusal takes, and the server's
// peak memory over all of them.
func BenchmarkPastTheLimits(b *testing.B) {
	r := remittest.NewRepo(b, remittest.Files{".orchestration/active_intents.yaml": serveIntents})
	r.Run("truncate", "-s", "4G", "huge.bin").OK()
	w, _ := dialWire(b, r.Command("remit", "serve"))
	refuse := func(name, tool, arguments string, padding int) {
		started := time.Now()
		fmt.Fprintf(w.in, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{%s`, tool, arguments)
		for megabyte := strings.Repeat("x", 1<<20); padding > 0; padding-- {
			fmt.Fprint(w.in, megabyte)
		}
		fmt.Fprintln(w.in, `"}}}`)
		if answer, _ := w.out.ReadString('\n'); !strings.Contains(answer, "TOO_LARGE") {
			b.Fatalf("%s: %.300s", name, answer)
		}
		b.ReportMetric(time.Since(started).Seconds()*1000, name+"-ms")
	}
	refuse("file-4GB", "read_file", `"path":"huge.bin`, 0)
	refuse("request-1GB", "write_to_file", `"path":"src/a","content":"`, 1024)
	aliases := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 20 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for name, text := range map[string]string{"yaml-size": strings.Repeat("#", 100<<20), "yaml-depth": strings.Repeat("[", 1<<20), "yaml-aliases": aliases} {
		r.Write(".orchestration/active_intents.yaml", text)
		refuse(name, "list_intents", `"workspace":"`, 0)
	}
	b.ReportMetric(w.peakKB()/1024, "memory-MB")
	b.ReportMetric(0, "ns/op")
}
