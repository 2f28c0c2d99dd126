package blame

import (
	"encoding/json"
	"testing"

	"remit/internal/provenance/fingerprint"
	"remit/internal/workspace"
	"remit/trace"
)

// The scanner must find what a JSON parser would, whatever a path or a payload holds.
func FuzzScanner(f *testing.F) {
	f.Add("src/a.go", "plain")
	f.Add(`src/"quoted" \ <é>.go`, `"metadata":{"format":1,"files":[{"path":"decoy"`)
	f.Add(`{"path":"`, `\`)
	f.Fuzz(func(t *testing.T, path, text string) {
		const line = "const aLineThatIsLongEnoughToFollow = true\n"
		payload, _ := json.Marshal(map[string]any{"text": text, "metadata": map[string]any{"format": 1, "z": map[string]string{"path": "decoy"}}})
		record := trace.Record{Event: trace.WriteEnd, Payload: payload}
		record.AddFile(trace.Edit{Path: path, After: &workspace.Content{Data: []byte(line)}}, trace.Author{})
		raw, err := json.Marshal(record)
		if err != nil || json.Unmarshal(raw, &record) != nil {
			t.Fatal(err)
		}
		path = record.Files[0].Path
		s := scanner{lookup: newLookup(), wanted: &wanted{in: map[fingerprint.Print]string{}}}
		s.wanted.add(NewText(path+".moved", []byte(line)))
		s.record(raw, location{})
		if len(s.byPath) != 1 || len(s.byPath[path]) != 1 || len(s.hits) != 1 || s.hits[0].mentions[0] != (lineMention{fingerprint.Of(line), mention{path, fingerprint.Added}}) {
			t.Errorf("in %s it found %v and %v", raw, s.byPath, s.hits)
		}
		s.record(raw[:len(text)%len(raw)], location{}) // a torn line must not make it panic
	})
}
