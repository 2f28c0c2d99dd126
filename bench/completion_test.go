//go:build bench && linux

package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

// BenchmarkCompletion times `remit intent complete` against `go test` with coverage, in real modules that gain a tested
// function. The first completion in a checkout also runs the tests of the starting state. The next starts where that ended.
func BenchmarkCompletion(b *testing.B) {
	for _, c := range []struct{ name, module string }{
		{"pflag", "github.com/spf13/pflag@v1.0.10"},
		{"chi", "github.com/go-chi/chi/v5@v5.2.3"},
	} {
		b.Run(c.name, func(b *testing.B) {
			var download struct{ Dir string }
			sourceDecode(b, sourceRun(b, b.TempDir(), nil, "go", "mod", "download", "-json", c.module), &download)
			r := completionRepo(b, download.Dir, "off")
			completionChange(r, c.name)
			plain := sourceTime(func() { r.Run("sh", "-c", "go test -count=1 -coverprofile=$HOME/cover.out ./...").OK() })
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(plain.Seconds(), "plain-s")
			for _, proof := range []string{"report", "require"} {
				r := completionRepo(b, download.Dir, proof)
				for _, which := range []string{"first", "next"} {
					completionChange(r, c.name)
					var shown string
					took := sourceTime(func() { shown = r.Remit("intent", "complete", "INT-1").OK() })
					if !strings.Contains(shown, "ran 10 of 10 changed lines") || strings.Contains(shown, "they caught") != (proof == "require") {
						b.Fatal(shown)
					}
					if strings.Contains(shown, "ran out") {
						b.Log("the time for mutants ran out, so this ratio is too low:", proof, which)
					}
					b.ReportMetric(took.Seconds()/plain.Seconds(), "x-"+proof+"-"+which)
					r.Remit("intent", "reopen", "INT-1").OK()
				}
			}
		})
	}
}

func completionRepo(b *testing.B, module, proof string) *remittest.Repo {
	r := remittest.NewRepo(b, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents: [{id: INT-1, name: Work, owned_scope: ['*.go']}]\n",
		".orchestration/config.yaml":         "proof: " + proof + "\nverify: {test: go test -count=1 ./...}\n",
	})
	sourceCopy(b, module, r.Dir, "", func(string) bool { return true })
	r.Commit("the module")
	cache := strings.TrimSpace(string(sourceRun(b, ".", nil, "go", "env", "GOCACHE")))
	r.Env = append(remittest.Env(b, r.Home, filepath.Join(sourceGoroot(b), "bin")), "GOCACHE="+cache, "GOTOOLCHAIN=local", "GOPROXY=off")
	r.Run("sh", "-c", "go test -run none ./... && go test -run none -cover ./...").OK() // Both sides start with a warm build cache.
	return r
}

// completionChange adds a function of ten lines, and its test. Its name and values are new, so no cache has seen it.
func completionChange(r *remittest.Repo, pkg string) {
	id := time.Now().UnixNano() % 1e9
	var body strings.Builder
	for i := range 9 {
		fmt.Fprintf(&body, "\tn = n + %d\n", id+int64(i))
	}
	r.Write(fmt.Sprintf("sum%d.go", id), fmt.Sprintf("package %s\n\nfunc sum%d(n int64) int64 {\n%s\treturn n + 1\n}\n", pkg, id, &body))
	r.Write(fmt.Sprintf("sum%d_test.go", id), fmt.Sprintf(`package %s

import "testing"

func TestSum%[2]d(t *testing.T) {
	if got := sum%[2]d(1); got != %d {
		t.Error(got)
	}
}
`, pkg, id, 9*id+38))
}
