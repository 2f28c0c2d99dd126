package source_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"remit/internal/source"
)

// After any series of edits, the index equals a new one. Each edit is made within a clock tick of the last update, and
// keeps the size and modification time where it can.
func TestIndexIsNeverStale(t *testing.T) {
	versions := map[string][]string{
		"a.ts":                     {`import "@/b"`, `import "./b"`, `import "./c"`},
		"b.ts":                     {``},
		"x/b.ts":                   {``},
		"tsconfig.json":            {`{"extends": "p/base"}`, `{"compilerOptions": {"paths": {"@/*": ["./*"]}}}`},
		"node_modules/p/base.json": {`{"compilerOptions": {"paths": {"@/*": ["../../x/*"]}}}`, `{"compilerOptions": {"paths": {"@/*": ["../../y/*"]}}}`},
		"go.mod":                   {"module m", "module n"},
		"g.go":                     {`package g; import "m/x"`},
		"x/x.go":                   {"package x"},
		"A.cs":                     {"class A { B b; }"},
		"B.cs":                     {"class B { }", "class C { }"},
	}
	var names, listed []string
	for name := range versions {
		names = append(names, name)
		if !strings.HasPrefix(name, "node_modules") {
			listed = append(listed, name)
		}
	}
	slices.Sort(names)
	random := rand.New(rand.NewPCG(1, 2))
	root := t.TempDir()
	index := source.NewIndex(root)
	for range 400 {
		name := names[random.IntN(len(names))]
		file, overlay := filepath.Join(root, name), source.Overlay{name: nil}
		before := must(index.Update(t.Context(), listed))
		info, err := os.Stat(file)
		if v := random.IntN(len(versions[name]) + 1); v < len(versions[name]) {
			overlay[name] = []byte(versions[name][v])
		}
		predicted := describe(must(before.With(t.Context(), overlay)).Files()...)
		if overlay[name] == nil {
			_ = os.Remove(file)
		} else if write(t, root, name, string(overlay[name])); err == nil {
			_ = os.Chtimes(file, info.ModTime(), info.ModTime())
		}
		want := describe(must(source.NewIndex(root).Update(t.Context(), listed)).Files()...)
		expect(t, "after an edit of "+name, describe(must(index.Update(t.Context(), listed)).Files()...), want)
		expect(t, "an overlay of "+name, predicted, want)
		if t.Failed() {
			return
		}
	}
}

func TestVersionFollowsContent(t *testing.T) {
	root := t.TempDir()
	index := source.NewIndex(root)
	for _, name := range []string{"a.ts", "notes.txt"} {
		seen := map[uint64]bool{}
		for i := range 5 {
			write(t, root, name, fmt.Sprint(i))
			seen[must(index.Update(t.Context(), []string{name, name})).Files()[0].Version] = true
		}
		if len(seen) != 5 {
			t.Errorf("%s had %d versions for 5 contents", name, len(seen))
		}
	}
}

func TestFilesThatAreNotRead(t *testing.T) {
	root, elsewhere := t.TempDir(), t.TempDir()
	write(t, elsewhere, "secret.ts", `import "secret"`)
	write(t, root, "huge.ts", "")
	write(t, root, "binary.ts", "\x00\x01")
	write(t, root, "bundle.js", strings.Repeat("a=b+c;", 500))
	write(t, root, "folder.ts/a.txt", "")
	err := errors.Join(os.Truncate(filepath.Join(root, "huge.ts"), source.MaxSize+1),
		os.Symlink(filepath.Join(elsewhere, "secret.ts"), filepath.Join(root, "link.ts")))
	if err != nil {
		t.Fatal(err)
	}
	g := must(source.NewIndex(root).Update(t.Context(), []string{"huge.ts", "binary.ts", "bundle.js", "link.ts", "folder.ts", "gone.ts"}))
	expect(t, "problems", describe(g.Files()...), `binary.ts! unparsable binary.ts:1 incomplete
bundle.js! minified bundle.js:0
huge.ts! huge huge.ts:0 incomplete
link.ts! unreadable link.ts:0 incomplete
`)
	for _, name := range []string{"link.ts", "huge.ts", "gone.ts", "../" + filepath.Base(elsewhere) + "/secret.ts"} {
		if _, err := g.Read(name); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}

func TestUpdateStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := source.NewIndex(t.TempDir()).Update(ctx, []string{"a.ts"}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOverlaysDoNotLeak(t *testing.T) {
	root := t.TempDir()
	write(t, root, "a.ts", `import "disk"`)
	index := source.NewIndex(root)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			g := must(index.Update(t.Context(), []string{"a.ts"}))
			own := must(g.With(t.Context(), source.Overlay{"a.ts": fmt.Appendf(nil, `import "p%d"`, i)}))
			expect(t, "the overlay", describe(own.Files()...), fmt.Sprintf("a.ts:1 outside p%d\n", i))
			expect(t, "its content", string(must(own.Read("a.ts"))), fmt.Sprintf(`import "p%d"`, i))
			expect(t, "the base", describe(g.Files()...), "a.ts:1 outside disk\n")
		})
	}
	wg.Wait()
}

func TestCyclesAndChains(t *testing.T) {
	g := must(must(source.NewIndex(t.TempDir()).Update(t.Context(), nil)).With(t.Context(), source.Overlay{
		"a.ts": []byte(`import "./b"`), "b.ts": []byte(`import "./c"; import "./d"`), "c.ts": []byte(`import "./d"`),
		"d.ts": []byte(`import type {A} from "./a"; import "axios"`), "self.ts": []byte(`import "./self"`),
		"go.mod": []byte("module m"), "p/1.go": []byte(`package p; import "m/q"`), "q/2.go": []byte(`package q; import "m/p"`),
		"r/r.go": []byte(`package r; import "m/s"`), "s/s.go": []byte("package s"), "s/s_test.go": []byte(`package s_test; import "m/r"`),
	}))
	route := func(edges []source.Edge) (text string) {
		for _, e := range edges {
			text += ">" + e.To
		}
		return text
	}
	show := func(cycles []source.Cycle) (text string) {
		for _, c := range cycles {
			text += fmt.Sprintln(c.Nodes, route(c.Edges))
		}
		return text
	}
	values := func(e source.Edge) bool { return !e.TypeOnly }
	expect(t, "all cycles", show(g.Cycles(nil)), "[a.ts b.ts c.ts d.ts] >b.ts>c.ts>d.ts>d.ts>a.ts\n[p q] >q>p\n")
	expect(t, "without types", show(g.Cycles(values)), "[p q] >q>p\n")
	chains := g.Chains(values, func(e source.Edge) bool { return e.To == "axios" })
	expect(t, "a chain", route(chains.From("a.ts")), ">b.ts>d.ts>axios")
	expect(t, "no chain", route(chains.From("p")), "")
}
