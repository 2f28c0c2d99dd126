//go:build bench && unix

package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

// BenchmarkTask measures a whole task, from task_create until task_status says
// that it has landed, against a bare `git worktree add` and remove. The agent
// changes one line and the only check is the one for weakened tests, which is timed too.
// "cold" includes starting a worker. The figures are medians of interleaved runs.
func BenchmarkTask(b *testing.B) {
	const rounds, size = 5, 10_000
	files := remittest.Files{
		".orchestration/active_intents.yaml": "active_intents: [{id: INT-1, name: Work, status: IN_PROGRESS, owned_scope: [src]}]\n",
		".orchestration/config.yaml":         `agents: {quick: {command: [sh, -c, "echo x >>src/a.txt"]}}`,
		"src/a.txt":                          "a\n",
	}
	for i := range size {
		files[fmt.Sprintf("lib/%03d/%d.txt", i/50, i)] = strings.Repeat(fmt.Sprintf("a line of file %d\n", i), 100)
	}
	r := remittest.NewFolder(b, files)
	r.Git("init", "--quiet")
	r.Git("config", "gc.auto", "0") // a background gc would disturb the timing
	r.Remit("init").OK()
	r.Commit("start")
	r.Git("gc", "--quiet")
	r.Run("sync").OK()
	c := r.Connect()
	c.Select("INT-1")
	bare := func() {
		r.Git("worktree", "add", "--quiet", "--detach", r.Home+"/bare")
		r.Git("worktree", "remove", r.Home+"/bare")
	}
	task := func() {
		id := c.OK("task_create", remittest.Args{"goal": "Add a line"}).Get("taskId")
		if status := c.OK("task_status", remittest.Args{"taskId": id, "wait": 45000}); status.Get("task.status") != "completed" {
			b.Fatal(status.Text)
		}
	}
	// Both sides get the same pause, since a file system is slower to create files
	// just after it has deleted many.
	compare := func(b *testing.B, before func()) {
		var times [2][]float64
		for range rounds {
			for i, do := range []func(){bare, task} {
				before()
				start := time.Now()
				do()
				times[i] = append(times[i], time.Since(start).Seconds()*1000)
			}
		}
		median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[rounds/2] }
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(0), "git-ms")
		b.ReportMetric(median(1)/median(0), "x-git")
	}
	idle := func() { remittest.Eventually(b, "the worker has left", func() bool { return !r.HasWorker() }) }
	b.Run("cold", func(b *testing.B) {
		compare(b, func() {
			time.Sleep(2500 * time.Millisecond)
			idle()
		})
	})
	idle()
	r.Worker()
	b.Run("warm", func(b *testing.B) { compare(b, func() {}) })
}
