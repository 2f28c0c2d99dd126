package change

import (
	"fmt"
	"strings"

	"remit/governance/internal/gate"
	"remit/internal/text/textdiff"
	"remit/internal/text/words"
)

// Diff shows some changes to a person, with the content of secrets files left out.
func Diff(p *gate.Policy, files []gate.File) string { return diff(p.Secret, files, 200<<10) }

// WholeDiff is [Diff] for a person who has asked to read the change, so it is cut much later.
func WholeDiff(p *gate.Policy, files []gate.File) string {
	return diff(p.Secret, files, wholeDiffBytes)
}

const wholeDiffBytes = 8 << 20

// diff says so where it leaves lines out to stay near the limit.
func diff(secret func(path string) bool, files []gate.File, limit int) string {
	var out strings.Builder
	files = gate.WithMoves(files)
	moved := gate.Origins(files)
	for _, f := range files {
		if _, gone := moved[f.Path]; gone && f.After == nil {
			continue
		}
		from, to, before := "a/"+f.Path, "b/"+f.Path, f.Before
		switch {
		case f.From != "":
			from, before = "a/"+f.From, moved[f.From]
		case f.Before == nil:
			from = "/dev/null"
		case f.After == nil:
			to = "/dev/null"
		}
		fmt.Fprintf(&out, "--- %s\n+++ %s\n", words.Visible(from), words.Visible(to))
		if before != nil && f.After != nil && before.Mode != f.After.Mode {
			fmt.Fprintf(&out, "mode %v becomes %v\n", before.Mode, f.After.Mode)
		} else if f.After.IsLink() {
			out.WriteString("a symbolic link, which leads to:\n")
		}
		if secret(f.Path) || f.From != "" && secret(f.From) {
			out.WriteString("(a secrets file: its content is not shown)\n")
		} else {
			out.WriteString(textdiff.Unified(before.Bytes(), f.After.Bytes(), limit-out.Len()))
		}
	}
	return out.String()
}
