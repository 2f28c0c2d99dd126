package oracle

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// After any series of edits, a long-lived oracle agrees with a new one, and each cycle that it reports consists of
// imports that exist.
func TestWarmAgreesWithCold(t *testing.T) {
	r := newRepo(t, `checks:
  - {id: acyclic, type: cycles}
  - {id: far, type: imports, applies_to: {paths: f0.ts}, config: {forbid: f5.ts, transitive: true}}
  - {id: names, type: naming, config: {pattern: '^[A-Z]'}}`)
	random, files, cycles := rand.New(rand.NewPCG(1, 2)), map[string]string{}, 0
	for range 40 {
		name := fmt.Sprintf("f%d.ts", random.IntN(6))
		files[name] = fmt.Sprintf("import './f%d.ts'\nimport './f%d.ts'\nclass %c {}\n", random.IntN(6), random.IntN(6), "aB"[random.IntN(2)])
		r.write(name, files[name])
		if random.IntN(6) == 0 {
			if err := os.Remove(r.ws.Path(name)); err != nil {
				t.Fatal(err)
			}
			delete(files, name)
		}
		warm, cold := r.check(Request{}), repo{New(r.ws), t}.check(Request{})
		if !slices.Equal(warm.Violations, cold.Violations) || warm.Summary != cold.Summary {
			t.Fatalf("warm: %v\ncold: %v", warm.Violations, cold.Violations)
		}
		for _, v := range warm.Violations {
			way, isCycle := strings.CutPrefix(v.Message, "import cycle: ")
			nodes := strings.Split(way, " -> ")
			for i := 1; isCycle && i < len(nodes); i++ {
				cycles++
				if !strings.Contains(files[nodes[i-1]], nodes[i]) || nodes[0] != v.File || nodes[len(nodes)-1] != v.File {
					t.Fatalf("%s is not in %q", v, files)
				}
			}
		}
	}
	if cycles == 0 {
		t.Error("the edits made no cycle")
	}
}
