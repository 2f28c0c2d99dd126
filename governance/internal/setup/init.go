package setup

import (
	"bytes"
	_ "embed" // for the templates

	"remit/governance/internal/change"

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
	// These make code hosts collapse the generated files in a review.
	attributes = "/trace/*.jsonl linguist-generated\n/schemas/*.json linguist-generated\n"
)

// Init creates what .orchestration/ lacks, and returns the paths that it made or
// added to. It overwrites nothing.
func (s *Service) Init() (made []string, err error) { return s.create(true) }

// Ensure is like [Service.Init], but adds no schemas where remit is set up without them.
func (s *Service) Ensure() error {
	_, err := s.create(!s.store.Governed())
	return err
}

// InitSmall is like [Service.Init] without the schemas, which would be most of a commit. With intentsFolder it also
// creates the folder that holds one intent a file.
func (s *Service) InitSmall(intentsFolder bool) (made []string, err error) {
	if intentsFolder {
		// git keeps no empty folder, and without this one new intents would go into the shared file.
		keep := intent.Dir + "/.gitkeep"
		if err := atomicfile.Write(s.store.Path(keep), nil, 0o644); err != nil {
			return nil, workspace.Explain(keep, err)
		}
		made = append(made, keep)
	}
	more, err := s.create(false)
	return append(made, more...), err
}

func (s *Service) create(withSchemas bool) (made []string, err error) {
	_, hasSchemas := s.store.Kind(schemas.Dir)
	for _, file := range []struct {
		path    string
		content []byte
	}{{intent.File, intentsTemplate}, {config.File, configTemplate}, {lesson.File, lesson.Template()}, {attributesFile, []byte(attributes)}} {
		_, hasFolder := s.store.Kind(intent.Dir)
		if _, exists := s.store.Kind(file.path); exists || file.path == intent.File && hasFolder {
			continue
		}
		if !withSchemas && !hasSchemas && bytes.HasPrefix(file.content, []byte("# yaml-language-server:")) {
			_, file.content, _ = bytes.Cut(file.content, []byte("\n")) // that line names a schema
		}
		if err := atomicfile.Write(s.store.Path(file.path), file.content, 0o644); err != nil {
			return made, workspace.Explain(file.path, err)
		}
		made = append(made, file.path)
	}
	if withSchemas && !hasSchemas {
		if _, err := s.SaveSchemas(); err != nil {
			return made, err
		}
		made = append(made, schemas.Dir+"/")
	}
	// The last rule keeps trace/ committed where the project ignores *.jsonl.
	rules := append(change.Prefixed("/", workspace.LocalNames), "!/trace/", "!/trace/*.jsonl")
	added, err := change.AddIgnoreRules(s.store.Path(ignoreRulesFile), rules)
	if added {
		made = append(made, ignoreRulesFile)
	}
	return made, workspace.Explain(ignoreRulesFile, err)
}
