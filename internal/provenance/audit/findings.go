package audit

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"remit/internal/text/term"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
)

// WriteFiles writes the report into a folder, in each form that a CI host reads.
func (r *Report) WriteFiles(dir string) error {
	whole, wholeErr := json.MarshalIndent(r, "", "  ")
	quality, err := json.MarshalIndent(r.codeQuality(), "", "  ")
	if err = cmp.Or(wholeErr, err); err != nil {
		return err
	}
	for name, data := range map[string][]byte{
		"audit.json": whole, "summary.md": []byte(r.Markdown()), "annotations.txt": []byte(r.annotations()), "code-quality.json": quality,
	} {
		err = errors.Join(err, atomicfile.Write(filepath.Join(dir, name), data, 0o644))
	}
	return err
}

// A finding is a problem or a notice, as a host shows it beside the code.
type finding struct {
	kind, path, text string
	line             int // 0 if it is about the whole file
	fails            bool
}

func (r *Report) findings() (all []finding) {
	plain := style{quote: term.Safe}
	for _, p := range r.Problems {
		text := plain.problem(p) + "\n" + nextStep(p)
		all = append(all, finding{p.Kind, p.Path, text, p.Line, true})
	}
	for _, n := range r.Notices {
		if n.Kind == "config" || n.Kind == "contract" { // The subject of these is a path.
			all = append(all, finding{kind: n.Kind, path: n.Subject, text: term.Safe(n.Subject) + " " + n.Message})
		}
	}
	return all
}

// annotations returns the findings as workflow commands of GitHub Actions.
func (r *Report) annotations() string {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	var text strings.Builder
	for _, f := range r.findings() {
		level, properties := "warning", "title="+property.Replace("remit: "+f.kind)
		if f.fails {
			level = "error"
		}
		if f.path != "" {
			properties += fmt.Sprintf(",file=%s,line=%d", property.Replace(f.path), max(1, f.line))
		}
		fmt.Fprintf(&text, "::%s %s::%s\n", level, properties, message.Replace(f.text))
	}
	return text.String()
}

// qualityIssue is an entry of GitLab's code quality report.
type qualityIssue struct {
	Description string `json:"description"`
	Check       string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func (r *Report) codeQuality() []qualityIssue {
	issues := []qualityIssue{}
	for _, f := range r.findings() {
		issue := qualityIssue{Description: f.text, Check: "remit/" + f.kind, Severity: "info"}
		if f.fails {
			issue.Severity = "major"
		}
		// GitLab needs a path, and shows only one of the entries that share a fingerprint.
		issue.Location.Path, issue.Location.Lines.Begin = cmp.Or(f.path, workspace.Orchestration), max(1, f.line)
		issue.Fingerprint = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s\x00%s\x00%d\x00%s", f.kind, f.path, f.line, f.text)))
		issues = append(issues, issue)
	}
	return issues
}
