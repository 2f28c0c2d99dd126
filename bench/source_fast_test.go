//go:build bench

package bench

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
	"remit/internal/testing/thirdparty"
)

// sourceRepo commits a folder with a contract of one layer rule and one cycle rule.
func sourceRepo(b *testing.B, root, layerRule string) *remittest.Repo {
	r := remittest.NewFolder(b, nil).In(root)
	r.Write(".orchestration/active_intents.yaml", "active_intents: []\n")
	r.Write(".orchestration/contracts/architecture.contract.yaml", `schema_version: "1.0"
contract: {name: architecture, type: architecture}
checks:
  - {id: layer, `+layerRule+`}
  - {id: cycle, type: cycles}
`)
	r.Write(".gitignore", "/peer-cache\n")
	r.Git("init", "-q")
	r.Git("-c", "core.compression=0", "add", "-A")
	r.Commit("Add the corpus")
	return r
}

func sourceLayers(top, bottom string) string {
	return fmt.Sprintf("type: layers, config: {layers: [{name: top, paths: [%s]}, {name: bottom, paths: [%s]}]}", top, bottom)
}

// sourceCheck runs `remit check` in a new process, and counts the layer rule's violations.
func sourceCheck(b *testing.B, r *remittest.Repo) (violations int) {
	var result struct {
		Violations []struct{ Check string }
	}
	sourceDecode(b, []byte(r.Remit("check", "--json").Stdout), &result)
	for _, v := range result.Violations {
		if strings.HasSuffix(v.Check, "layer") {
			violations++
		}
	}
	return violations
}

func sourceTime(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

func sourceMedian(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// sourceCompare runs remit and a peer in turn, and reports their medians. Each
// returns a count of what it found, on which they must agree.
func sourceCompare(b *testing.B, rounds int, remit, peer func() int) {
	var ours, theirs []time.Duration
	for range rounds {
		var found, expected int
		theirs = append(theirs, sourceTime(func() { expected = peer() }))
		for range 3 {
			ours = append(ours, sourceTime(func() { found = remit() }))
			if found != expected || found == 0 {
				b.Fatalf("remit found %d violations and the peer %d", found, expected)
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sourceMedian(ours), "remit-ms")
	b.ReportMetric(sourceMedian(theirs), "peer-ms")
	b.ReportMetric(sourceMedian(theirs)/sourceMedian(ours), "times-faster")
}

// sourceWithDepcruise returns rxjs or effect with the same two rules for both tools,
// and a function that runs dependency-cruiser.
func sourceWithDepcruise(b *testing.B, name string) (*remittest.Repo, func(flags ...string) int) {
	top, topPattern, bottom := "rxjs/internal/operators/**, rxjs/internal/observable/**", "^rxjs/internal/(operators|observable)/", "rxjs/internal/util/"
	if name == "effect" {
		top, topPattern, bottom = "effect/Effect.ts", "^effect/Effect[.]ts", "effect/internal/"
	}
	root, depcruise := sourceNpm(b, name), sourceDepcruise(b)
	sourceWrite(b, root, "dc.json", fmt.Sprintf(`{"options": {"tsPreCompilationDeps": true}, "forbidden": [
		{"name": "cycle", "severity": "error", "from": {}, "to": {"circular": true}},
		{"name": "layer", "severity": "error", "from": {"path": "^%s"}, "to": {"path": %q}}]}`, bottom, topPattern))
	return sourceRepo(b, root, sourceLayers(top, bottom+"**")), func(flags ...string) int {
		return bytes.Count(sourceRun(b, root, []string{"NO_COLOR=1"}, append([]string{depcruise, name, "-c", "dc.json"}, flags...)...), []byte("error layer:"))
	}
}

// BenchmarkSourceCold times whole processes that have no cache of their own.
func BenchmarkSourceCold(b *testing.B) {
	for _, c := range []struct {
		name   string
		rounds int
	}{{"rxjs", 3}, {"effect", 1}} {
		b.Run(c.name+"/dependency-cruiser", func(b *testing.B) {
			r, peer := sourceWithDepcruise(b, c.name)
			sourceCompare(b, c.rounds, func() int { return sourceCheck(b, r) }, func() int { return peer() })
		})
	}
	b.Run("cmd/go-arch-lint", func(b *testing.B) {
		root, peer := sourceGoCmd(b, false), filepath.Join(thirdparty.Go(b, "github.com/fe3dback/go-arch-lint@v1.13.0"), "go-arch-lint")
		var rest []string
		entries, _ := os.ReadDir(root)
		for _, e := range entries {
			if e.IsDir() && e.Name() != "compile" && e.Name() != "internal" {
				rest = append(rest, e.Name()+"/**")
			}
		}
		sourceWrite(b, root, ".go-arch-lint.yml", `version: 3
allow: {depOnAnyVendor: true, deepScan: false}
components: {compile: {in: compile/**}, internal: {in: internal/**}, rest: {in: [`+strings.Join(rest, ", ")+`]}}
deps: {compile: {mayDependOn: [compile, rest]}, internal: {anyProjectDeps: true}, rest: {anyProjectDeps: true}}
`)
		r := sourceRepo(b, root, sourceLayers("internal/**", "compile/**"))
		sourceCompare(b, 5, func() int { return sourceCheck(b, r) }, func() int {
			return bytes.Count(sourceRun(b, root, nil, peer, "check", "--json", "--max-warnings", "30000"), []byte(`"ResolvedImportName"`))
		})
	})
	b.Run("django/grimp", func(b *testing.B) {
		root, python := sourceDjango(b)
		r := sourceRepo(b, root, sourceLayers("django/utils/**", "django/db/**"))
		sourceCompare(b, 5, func() int { return sourceCheck(b, r) }, func() (violations int) {
			sourceDecode(b, sourceRun(b, root, []string{"PYTHONPATH=.", "PYTHONDONTWRITEBYTECODE=1"}, python, "-c", `
import grimp
graph = grimp.build_graph("django", cache_dir=None)
graph.nominate_cycle_breakers("django")
print(sum(len({d["line_number"] for d in graph.get_import_details(importer=m, imported=to)})
          for m in graph.find_descendants("django.db") | {"django.db"}
          for to in graph.find_modules_directly_imported_by(m) if (to + ".").startswith("django.utils.")))`), &violations)
			return violations
		})
	})
}

// sourcePeak returns the most memory that a server has had resident, in MB.
func sourcePeak(b *testing.B, server *remittest.Client) (mb float64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Process.Pid))
	if err != nil {
		b.Skip("measuring memory needs Linux:", err)
	}
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(rest, &mb); err != nil {
		b.Fatal(err)
	}
	return mb / 1024
}

// BenchmarkSourceWarm times a full conformance_check of effect in a running
// server, just after a file was edited by another process. Each edit adds or removes
// a forbidden import, and each answer must show that.
func BenchmarkSourceWarm(b *testing.B) {
	const file = "effect/internal/array.ts"
	r, peer := sourceWithDepcruise(b, "effect")
	cached := []string{"--cache", "peer-cache", "--cache-strategy", "content"}
	base, original, server := peer(cached...), r.Read(file), r.Connect()
	clean := server.OK("conformance_check", nil).Get("summary")
	var ours []time.Duration
	edit := func(from, to int) {
		for i := from; i < to; i++ {
			planted := i%2 == 0
			content := fmt.Sprintf("%s// edit %d\n", original, i)
			if planted {
				content += `import "../Effect.ts"` + "\n"
			}
			r.Write(file, content)
			var result remittest.Result
			ours = append(ours, sourceTime(func() { result = server.OK("conformance_check", nil) }))
			if summary := result.Get("summary"); (summary != clean) != planted {
				b.Fatalf("a stale answer after edit %d: %s", i, summary)
			}
		}
	}
	cruise := func() {
		if found := peer(cached...); found != base+1 {
			b.Fatalf("the peer found %d violations, not %d", found, base+1)
		}
	}
	edit(0, 21)
	edited, unchanged := sourceTime(cruise), sourceTime(cruise)
	edit(21, 41)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sourceMedian(ours), "remit-ms")
	b.ReportMetric(edited.Seconds()*1000/sourceMedian(ours), "times-faster")
	b.ReportMetric(unchanged.Seconds()*1000/sourceMedian(ours), "times-faster-than-peer-with-no-edit")
	b.ReportMetric(sourcePeak(b, server), "peak-MB")
}

// BenchmarkSourceGrowth compares ten copies of effect with one. Linear growth
// gives ratios of ten or less.
func BenchmarkSourceGrowth(b *testing.B) {
	from := filepath.Join(sourceNpm(b, "effect"), "effect")
	var repos [2]*remittest.Repo
	for i, copies := range []int{1, 10} {
		root := b.TempDir()
		for n := range copies {
			sourceCopy(b, from, root, fmt.Sprint("copy", n), func(string) bool { return true })
		}
		repos[i] = sourceRepo(b, root, sourceLayers(`"*/Effect.ts"`, `"*/internal/**"`))
	}
	var cold, warm [2][]time.Duration
	var found [2]int
	var peak [2]float64
	for range 3 {
		for i, r := range repos {
			cold[i] = append(cold[i], sourceTime(func() { found[i] = sourceCheck(b, r) }))
		}
	}
	if found[0] == 0 || found[1] != 10*found[0] {
		b.Fatalf("%d violations in one copy, and %d in ten", found[0], found[1])
	}
	for i, r := range repos {
		server := r.Connect()
		for n := range 10 {
			r.Write("copy0/index.ts", fmt.Sprintf("// edit %d\n", n))
			warm[i] = append(warm[i], sourceTime(func() { server.OK("conformance_check", nil) }))
		}
		peak[i] = sourcePeak(b, server)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(sourceMedian(cold[1])/sourceMedian(cold[0]), "cold-time-ratio")
	b.ReportMetric(sourceMedian(warm[1])/sourceMedian(warm[0]), "warm-time-ratio")
	b.ReportMetric(peak[1]/peak[0], "memory-ratio")
	b.ReportMetric(peak[0], "one-copy-MB")
	b.ReportMetric(peak[1], "ten-copies-MB")
}
