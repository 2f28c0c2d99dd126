package intent

import (
	"maps"
	"reflect"
	"testing"
)

// catalogOf returns the files parsed whole, the same by way of a catalog, and whether that has had to read them all.
func catalogOf(t *testing.T, files Files) (whole, lazy *Set, readAll *bool) {
	whole, err := ParseFiles(files)
	if err != nil {
		t.Fatal(err)
	}
	readAll = new(bool)
	read := func(file string) ([]byte, error) { return files[file], nil }
	return whole, FromCatalog(whole.Catalog(files[File]), files[File], read, func() (Files, error) {
		*readAll = true
		return maps.Clone(files), nil
	}), readAll
}

func TestACatalogGivesTheIntentsThatParsingGives(t *testing.T) {
	for name, c := range map[string]struct {
		main     string
		readsAll bool
	}{
		"block":       {"active_intents:\n  - id: A\n    owned_scope: [a]\n# note\n\n    forbidden: [a/x]\n  - id: B\n    depends_on: [A, C]", false},
		"no margin":   {"version: 1\nactive_intents:\r\n- {id: A, owned_scope: [a]}\r\n-\r\n  id: B\r\nother: 1\r\n", false},
		"alias":       {"active_intents:\n  - {id: A, owned_scope: &s [a]}\n  - {id: B, owned_scope: *s}\n", true},
		"by id":       {"active_intents:\n  A: {owned_scope: [a]}\n  B: {owned_scope: [b]}\n", true},
		"duplicate":   {"active_intents:\n  - {id: A, owned_scope: [a]}\n  - {id: C, owned_scope: [b]}\n", true},
		"second list": {"active_intents:\n  - {id: A, owned_scope: [a]}\nintents:\n  - {id: B, owned_scope: [b]}\n", true},
		"quoted":      {"active_intents:\n  - id: A\n    name: 'x\n  - {id: B, owned_scope: [all]}\n  - y'\n  - {id: B, owned_scope: [b]}\n", true},
	} {
		whole, lazy, readAll := catalogOf(t, Files{File: []byte(c.main), Dir + "/C.yaml": []byte("owned_scope: [c]\n")})
		for _, want := range whole.Intents {
			if got := lazy.Find(want.ID); !reflect.DeepEqual(got, whole.Find(want.ID)) || lazy.FileOf(want.ID) != whole.FileOf(want.ID) {
				t.Errorf("%s: got %+v, want %+v", name, got, want)
			}
			excerpt, err := ParseFiles(lazy.Excerpt(want.ID))
			for _, id := range append([]string{want.ID}, want.DependsOn...) {
				if err != nil || !reflect.DeepEqual(excerpt.Find(id), whole.Find(id)) {
					t.Errorf("%s: the excerpt for %s has another %s: %v", name, want.ID, id, err)
				}
			}
		}
		if *readAll != c.readsAll {
			t.Errorf("%s: read every file: %v", name, *readAll)
		}
		if lazy.Find("absent") != nil || len(lazy.All()) != len(whole.Intents) {
			t.Errorf("%s: the set has %d intents", name, len(lazy.All()))
		}
	}
}
