package report

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"

	"remit/internal/workspace"
)

// Status describes a workspace: its git state, and which changes have no record.
type Status struct {
	Name           string   `json:"name"`
	Branch         string   `json:"branch"`
	Dirty          bool     `json:"dirty"`
	Ahead          int      `json:"ahead"`
	Behind         int      `json:"behind"`
	ModifiedFiles  []string `json:"modifiedFiles"`
	UntrackedFiles []string `json:"untrackedFiles"`
	// UnrecordedFiles are the changed files whose present content no record accounts for.
	UnrecordedFiles []string `json:"unrecordedFiles"`
	ProjectType     string   `json:"projectType"`
	Governed        bool     `json:"governed"`
}

// Status compares the workspace with HEAD, and its changes with the ledger.
func (s *Service) Status(ctx context.Context) (*Status, error) {
	st := &Status{
		Name: s.store.Name, Branch: s.store.Head().Branch, ProjectType: s.projectType(), Governed: s.store.Governed(),
		ModifiedFiles: []string{}, UntrackedFiles: []string{}, UnrecordedFiles: []string{},
	}
	if s.store.Git == nil {
		return st, nil
	}
	status, err := s.store.Git.Status(ctx)
	if err != nil {
		return nil, err
	}
	st.Dirty, st.Ahead, st.Behind = status.Dirty(), status.Ahead, status.Behind
	st.ModifiedFiles = append(st.ModifiedFiles, status.Modified...)
	st.UntrackedFiles = append(st.UntrackedFiles, status.Untracked...)
	for _, path := range slices.DeleteFunc(slices.Concat(status.Modified, status.Untracked), workspace.IsOwn) {
		recorded, err := s.recorded(ctx, strings.TrimSuffix(path, "/"))
		if err != nil {
			return nil, err
		} else if !recorded {
			st.UnrecordedFiles = append(st.UnrecordedFiles, path)
		}
	}
	return st, nil
}

// recorded reports whether a file is as its newest record left it.
func (s *Service) recorded(ctx context.Context, path string) (bool, error) {
	if !s.store.Governed() {
		return false, nil
	}
	touches, err := s.store.Index.OfPath(ctx, path)
	if err != nil || len(touches) == 0 {
		return false, err
	}
	content, err := s.store.Read(path)
	return err == nil && content.Hash() == touches[0].Hash, nil
}

func (s *Service) projectType() string {
	for _, kind := range []struct{ name, markers string }{
		{"go", "go.mod go.work"}, {"rust", "Cargo.toml"}, {"dotnet", "*.sln *.slnx *.csproj"},
		{"python", "pyproject.toml setup.py setup.cfg requirements.txt"}, {"java", "pom.xml build.gradle build.gradle.kts"},
		{"ruby", "Gemfile"}, {"php", "composer.json"}, {"node", "package.json"},
	} {
		for marker := range strings.FieldsSeq(kind.markers) {
			if found, _ := fs.Glob(os.DirFS(s.store.Root), marker); len(found) > 0 {
				return kind.name
			}
		}
	}
	return "unknown"
}
