package dashboard

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remit/internal/oracle"
	"remit/internal/source"
	"remit/internal/source/lang"
)

func TestDiagram(t *testing.T) {
	file := func(path string, kind lang.Target, to string) *source.File {
		return &source.File{Path: path, Language: "any", Edges: []source.Edge{{From: path, To: to, Kind: kind, Line: 1}}}
	}
	files := []*source.File{
		file("main.go", lang.ToPackage, "app/api"), file("app/api/a.go", lang.ToOutside, "allowed"),
		file("app/ui/a.ts", lang.ToFile, "app/ui/b.ts"), file("app/ui/b.ts", lang.ToOutside, "axios"),
	}
	for under, want := range map[string]string{
		"":        ".>app/api app/ui>axios!",
		"app":     "app/ui>axios!",
		"app/ui/": "app/ui/a.ts>app/ui/b.ts app/ui/b.ts>axios!",
		"nowhere": "",
	} {
		var links []string
		for _, l := range draw(files, []oracle.Violation{{File: "app/ui/b.ts", Line: 1}}, under, false).Links {
			links = append(links, l.From+">"+l.To+strings.Repeat("!", l.Violations))
		}
		if got := strings.Join(links, " "); got != want {
			t.Errorf("under %q: got %q, want %q", under, got, want)
		}
	}
	for i := range 100 {
		files = append(files, file(fmt.Sprintf("app/%d/a.ts", i), lang.ToFile, "app/ui/a.ts"))
	}
	if top, within := draw(files, nil, "", false), draw(files, nil, "app", false); len(top.Nodes) != 2 || len(within.Nodes) != maxNodes || within.Omitted != 102-maxNodes {
		t.Errorf("%d nodes at the top; %d within, and %d left out", len(top.Nodes), len(within.Nodes), within.Omitted)
	}
	files = append(files, file("app/99/b.ts", lang.ToOutside, "zod"), file("app/own.ts", lang.ToFile, "app/ui/a.ts"))
	crowded := draw(files, []oracle.Violation{{File: "app/99/b.ts", Line: 1}}, "app", false)
	if !slices.ContainsFunc(crowded.Links, func(l *link) bool { return l.To == "zod" && l.Violations == 1 }) {
		t.Error("in a crowded folder, the link that breaks a rule is missing")
	}
	if own := draw(files, nil, "app", true).Nodes; len(own) != 1 || own[0].ID != "app/own.ts" {
		t.Errorf("a folder's own files are %v", own)
	}
}
