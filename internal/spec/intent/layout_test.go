package intent

import (
	"bytes"
	"strings"
	"testing"

	"remit/internal/fault"
)

func complete(data []byte) ([]byte, error) { return SetStatus(File, data, "A", Completed) }
func widen(data []byte) ([]byte, error)    { return Widen(File, data, "A", []string{"*.md"}) }
func add(data []byte) ([]byte, error) {
	return Add(data, Intent{ID: "M", Name: "New", Status: Pending, OwnedScope: []string{"m"}})
}

// TestEditsKeepTheLayout gives each file with the edit marked as «old→new», and
// tries it with LF and CRLF line ends and in each encoding.
func TestEditsKeepTheLayout(t *testing.T) {
	const added = "  - id: M\n    name: New\n    status: PENDING\n    owned_scope:\n      - \"m\"\n"
	for _, each := range []struct {
		name string
		edit func([]byte) ([]byte, error)
		file string
	}{
		{"comments and spacing", complete, "# top\n- id: A  # why\n\n  status:   «PENDING→COMPLETED»   # since May\n"},
		{"single quotes", complete, "- id: A\n  state: '«active→COMPLETED»'\n"},
		{"wide characters before it", complete, "- {name: größe ☃, id: A, status: «open→COMPLETED»}\n"},
		{"an empty status", complete, "- id: A\n  status:«→ COMPLETED»\n  name: x\n"},
		{"an empty status with a comment", complete, "- id: A\n  status:«→ COMPLETED» # later\n"},
		{"no status and no last line end", complete, "- id: A«→\n  status: COMPLETED\n»"},
		{"a status that is merged in", complete, "base: &base {status: PENDING}\nintents:\n  - <<: *base\n    id: A\n«→    status: COMPLETED\n»  - {<<: *base, id: B}\n"},
		{"a status that is an alias", complete, "- {id: B, status: &open PENDING}\n- {id: A, status: «*open→COMPLETED»}\n"},
		{"intents by id", complete, "intents:\n  A:\n«→    status: COMPLETED\n»    name: x\n"},
		{"JSON", complete, "[\n  {«→\"status\": \"COMPLETED\", »\"id\": \"A\"}\n]\n"},

		{"a block list", widen, "- id: A\n  scope:\n  -   a # first\n«→  -   \"*.md\"\n»  # about the name\n  name: x\n"},
		{"a flow list", widen, "- id: A\n  scope: [ a, 'it''s'«→, \"*.md\"» ] # both\n"},
		{"a flow list on several lines", widen, "- id: A\n  scope: [\n    \"a\\\"\"«→, \"*.md\"»,\n  ]\n"},
		{"an empty list", widen, "- id: A\n  scope: [«→\"*.md\"»]\n"},
		{"an empty list with an anchor", widen, "- id: A\n  scope: &s [«→\"*.md\"»]\n"},
		{"after an unquoted exclusion", widen, "- id: A\n  scope:\n    - src\n    - ! src/keys\n«→    - \"*.md\"\n»"},
		{"one glob", widen, "- id: A\n  scope: «a→[\"a\", \"*.md\"]» # one\n"},
		{"an anchor on the list", widen, "- id: A\n  scope: &s\n    - a\n«→    - \"*.md\"\n»"},
		{"an anchor on an entry", widen, "- id: A\n  scope:\n    - &src src\n«→    - \"*.md\"\n»- {id: B, scope: [*src]}\n"},
		{"a scope with paths", widen, "- id: A\n  scope:\n    paths: [a«→, \"*.md\"»]\n    exclude: [b]\n"},

		{"before the first and its comment", add, "intents:\n«→" + added + "»  # about Z\n  - id: Z\n"},
		{"after a block of text", add, "intents:\n  - id: A\n    description: |\n      one\n\n      # two\n«→" + added + "»version: 1\n"},
		{"a list with an anchor", add, "intents: &all\n  - id: A\n«→" + added + "»"},
		{"the same, before the first", add, "intents: &all # ours\n«→" + added + "»  # about Z\n  - id: Z\n"},
		{"a flow list of intents", add, "intents: [«→{\"id\":\"M\",\"name\":\"New\",\"status\":\"PENDING\",\"owned_scope\":[\"m\"]},»{id: A}]\n"},
	} {
		t.Run(each.name, func(t *testing.T) {
			start, rest, _ := strings.Cut(each.file, "«")
			change, end, _ := strings.Cut(rest, "»")
			removed, inserted, _ := strings.Cut(change, "→")
			for _, mark := range []string{"", byteOrderMark, "\xff\xfe", "\xfe\xff"} {
				for _, lineEnd := range []string{"\n", "\r\n"} {
					_, encode := decodeText([]byte(mark))
					file := func(middle string) []byte {
						return encode(strings.ReplaceAll("# intents\n"+start+middle+end, "\n", lineEnd))
					}
					if got, err := each.edit(file(removed)); err != nil || !bytes.Equal(got, file(inserted)) {
						t.Fatalf("%v\n got %q\nwant %q", err, got, file(inserted))
					}
				}
			}
		})
	}
}

func TestEditsThatAreRefused(t *testing.T) {
	for _, each := range []struct {
		name string
		edit func([]byte) ([]byte, error)
		file string
		code fault.Code
	}{
		{"no such intent", complete, "- id: B\n", fault.NotFound},
		{"an id declared twice", widen, "- id: A\n- id: A\n", fault.NotFound},
		{"an id that is taken", add, "- id: M\n", fault.AlreadyExists},
		{"a broken file", add, "- id: [\n", fault.Config},
		{"a status that another intent refers to", complete, "- {id: A, status: &s PENDING}\n- {id: B, status: *s}\n", fault.Config},
		{"an intent that another merges in", widen, "- &a {id: A, scope: [a]}\n- {<<: *a, id: B}\n", fault.Config},
	} {
		if got, err := each.edit([]byte(each.file)); !fault.Is(err, each.code) || got != nil {
			t.Errorf("%s: got %q, %v", each.name, got, err)
		}
	}
}
