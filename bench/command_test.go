//go:build bench && linux

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

// BenchmarkCommand measures what execute_command adds to a bare `sh -c`, through
// a real client, in a small and a large repository. The figures are medians of
// interleaved runs; the growth is the large one's time over the small one's.
func BenchmarkCommand(b *testing.B) {
	const rounds = 41
	sizes := []int{1_000, 100_000}
	var repos []*remittest.Repo
	var clients []*remittest.Client
	for _, size := range sizes {
		files := remittest.Files{
			".orchestration/active_intents.yaml": "active_intents: [{id: INT-1, name: Work, owned_scope: [src]}]\n",
			".orchestration/config.yaml":         "sandbox: {mode: required}\n",
			".gitignore":                         "build/\n",
			"src/a.txt":                          "a\n",
		}
		for i := range size {
			files[fmt.Sprintf("lib/%03d/%d.txt", i/100, i)] = "x\n"
		}
		r := remittest.NewRepo(b, files)
		c := r.Connect()
		c.Select("INT-1")
		c.OK("execute_command", remittest.Args{"command": "mkdir build"})
		repos, clients = append(repos, r), append(clients, c)
	}
	repos[0].Run("sync").OK()
	for _, kind := range []struct{ name, command string }{
		{"nothing", "true"},
		{"write", "echo x >> src/a.txt"},
		{"output", "echo x >> build/a.o"},
	} {
		b.Run(kind.name, func(b *testing.B) {
			times := make([][]float64, 1+len(sizes))
			timed := func(i int, do func()) {
				start := time.Now()
				do()
				times[i] = append(times[i], time.Since(start).Seconds()*1000)
			}
			for range rounds {
				timed(0, func() { repos[0].Run("sh", "-c", kind.command).OK() })
				for i, c := range clients {
					timed(1+i, func() { c.OK("execute_command", remittest.Args{"command": kind.command}) })
				}
			}
			median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[rounds/2] }
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(0), "sh-ms")
			b.ReportMetric(median(1)-median(0), "added-ms")
			b.ReportMetric(median(1)/median(0), "x-sh")
			b.ReportMetric(median(2)/median(1), "growth")
		})
	}
}
