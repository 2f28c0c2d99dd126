package oracle

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"

	"remit/internal/fault"
)

// BaselineFile lists the contract violations that are already known.
const BaselineFile = ".orchestration/baseline.json"

const (
	baselineVersion = 1
	upgrade         = "Upgrade remit."
)

// known is a contract violation in the baseline. It has no line number, so it still matches after the code moves.
type known struct {
	Check       string `json:"check"`
	File        string `json:"file"`
	Fingerprint string `json:"fingerprint"`
	Count       int    `json:"count"`
	Message     string `json:"message"` // for the person who reviews the file
}

// baseline counts the known violations by fingerprint, then by file.
type baseline map[string]map[string]int

func (b baseline) add(fingerprint, file string, n int) {
	if b[fingerprint] == nil {
		b[fingerprint] = map[string]int{}
	}
	b[fingerprint][file] += n
}

func parseBaseline(data []byte) (baseline, error) {
	b := baseline{}
	if data == nil {
		return b, nil
	}
	var f struct {
		Version    int     `json:"version"`
		Violations []known `json:"violations"`
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err := json.Unmarshal(data, &f)
	const rewrite = "A person can fix it, or write it afresh with `remit check --update-baseline`."
	switch {
	case f.Version > baselineVersion:
		return nil, fault.InFile(BaselineFile, 0, "it has version %d, and this remit reads up to %d", f.Version, baselineVersion).Then(upgrade)
	case err != nil:
		line := 0
		if e, ok := errors.AsType[*json.SyntaxError](err); ok {
			line = 1 + bytes.Count(data[:max(e.Offset-1, 0)], []byte("\n"))
		}
		return nil, fault.InFile(BaselineFile, line, "%v", err).Then(rewrite)
	case f.Version < 1:
		return nil, fault.InFile(BaselineFile, 0, "it has no version, so remit did not write it").Then(rewrite)
	}
	for _, k := range f.Violations {
		b.add(k.Fingerprint, k.File, max(k.Count, 1))
	}
	return b, nil
}

// encodeBaseline writes one violation per line, sorted, so that a review shows what was added and two branches seldom
// conflict.
func encodeBaseline(violations []Violation) ([]byte, error) {
	slices.SortStableFunc(violations, func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Check, b.Check), cmp.Compare(a.Fingerprint, b.Fingerprint))
	})
	var entries []known
	for _, v := range violations {
		if last := len(entries) - 1; last >= 0 && entries[last].File == v.File && entries[last].Fingerprint == v.Fingerprint {
			entries[last].Count++
		} else {
			entries = append(entries, known{v.Check, v.File, v.Fingerprint, 1, v.Message})
		}
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	out.WriteString("{\n  \"version\": 1,\n  \"violations\": [")
	for i, e := range entries {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString("\n    ")
		if err := enc.Encode(e); err != nil {
			return nil, err
		}
		out.Truncate(out.Len() - 1)
	}
	out.WriteString("\n  ]\n}\n")
	return out.Bytes(), nil
}

// allowance tracks how much of a baseline has been matched. Each entry excuses as many violations as it counts, so one
// more of the same kind is new.
type allowance struct {
	known baseline
	gone  func(file string) bool
	used  map[[2]string]int
}

// take reports whether a violation is known, and uses up its entry. An entry for a file that no longer exists matches
// any file, so that files can be renamed.
func (a *allowance) take(fingerprint, file string) bool {
	files := a.known[fingerprint]
	use := func(file string) bool {
		key := [2]string{fingerprint, file}
		if a.used[key] >= files[file] {
			return false
		}
		if a.used == nil {
			a.used = map[[2]string]int{}
		}
		a.used[key]++
		return true
	}
	if use(file) {
		return true
	}
	for other := range files {
		if a.gone(other) && use(other) {
			return true
		}
	}
	return false
}

// unused counts the known violations that were not found.
func (a *allowance) unused() int {
	n := 0
	for fingerprint, files := range a.known {
		for file, count := range files {
			n += count - a.used[[2]string{fingerprint, file}]
		}
	}
	return n
}
