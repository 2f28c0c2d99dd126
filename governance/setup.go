package governance

import (
	"bytes"
	_ "embed" // for the templates
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/spec/config"
	"remit/internal/spec/intent"
	"remit/internal/spec/lesson"
	"remit/internal/workspace"
	"remit/internal/workspace/atomicfile"
	"remit/schemas"
)

var (
	//go:embed templates/active_intents.yaml
	intentsTemplate []byte
	//go:embed templates/config.yaml
	configTemplate []byte
)

const (
	ignoreRulesFile = workspace.Orchestration + "/.gitignore"
	attributesFile  = workspace.Orchestration + "/.gitattributes"
	// Code hosts fold these in a review, where they would bury the change itself.
	attributes = "/trace/*.jsonl linguist-generated\n/schemas/*.json linguist-generated\n"
)

// Init creates what .orchestration/ lacks, and returns the paths that it made or
// added to. It overwrites nothing.
func (r *Repo) Init() (made []string, err error) {
	for _, file := range []struct {
		path    string
		content []byte
	}{{intent.File, intentsTemplate}, {config.File, configTemplate}, {lesson.File, lesson.Template()}, {attributesFile, []byte(attributes)}} {
		if _, exists := r.Kind(file.path); exists {
			continue
		}
		if err := atomicfile.Write(r.Path(file.path), file.content, 0o644); err != nil {
			return made, workspace.Explain(file.path, err)
		}
		made = append(made, file.path)
	}
	if _, exists := r.Kind(schemas.Dir); !exists {
		if _, err := r.SaveSchemas(); err != nil {
			return made, err
		}
		made = append(made, schemas.Dir+"/")
	}
	// The last rule keeps trace/ committed where the project ignores *.jsonl.
	added, err := addRules(r.Path(ignoreRulesFile), append(prefixed("/", workspace.LocalNames), "!/trace/", "!/trace/*.jsonl"))
	if added {
		made = append(made, ignoreRulesFile)
	}
	return made, workspace.Explain(ignoreRulesFile, err)
}

// excludeLocalFiles keeps a clean tree clean where the committed ignore rules are
// missing: nobody ran init, or a branch from before remit is checked out.
func (r *Repo) excludeLocalFiles() {
	if r.Git != nil {
		// If this fails the ledger shows as untracked, which doctor reports.
		_, _ = addRules(filepath.Join(r.Git.CommonDir, "info", "exclude"), prefixed("/"+workspace.Orchestration+"/", workspace.LocalNames))
	}
}

// addRules adds to an ignore file the rules that it lacks.
func addRules(file string, rules []string) (added bool, err error) {
	content, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	have := map[string]bool{}
	for line := range strings.Lines(string(content)) {
		have[strings.TrimSpace(line)] = true
	}
	for _, rule := range rules {
		if have[rule] {
			continue
		}
		if len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
			content = append(content, '\n')
		}
		content, added = append(content, rule+"\n"...), true
	}
	if !added {
		return false, nil
	}
	return true, atomicfile.Write(file, content, 0o644)
}

func prefixed(prefix string, names []string) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = prefix + name
	}
	return out
}
