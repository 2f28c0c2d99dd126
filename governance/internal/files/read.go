package files

import (
	"context"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remit/internal/fault"
	"remit/internal/workspace"
)

// Read returns a file's resolved path and content, and notes that the connection
// has seen it. It needs no intent.
func (s *Service) Read(ctx context.Context, caller Caller, given string) (string, *workspace.Content, error) {
	path, err := s.store.Resolve(given)
	if err == nil {
		err = s.store.ReadPolicy(caller.Intent).Check(path)
	}
	if err != nil {
		return "", nil, s.store.Refuse(ctx, caller.Cause, err)
	}
	content, err := s.store.Read(path)
	if err != nil {
		return "", nil, err
	}
	caller.saw(path, content.Hash())
	if content == nil {
		return "", nil, s.store.Missing(path)
	}
	return path, content, nil
}

// List returns the files under a folder that git does not ignore. A glob without
// a slash is matched against names; one with a slash against paths, from the
// folder or from the root.
func (s *Service) List(ctx context.Context, caller Caller, folder, glob string) ([]string, error) {
	if folder == "" {
		folder = "."
	}
	top, err := s.store.Resolve(folder)
	if err != nil {
		return nil, s.store.Refuse(ctx, caller.Cause, err)
	}
	if _, exists := s.store.Kind(top); !exists {
		return nil, s.store.Missing(top)
	}
	if glob = strings.TrimPrefix(glob, "./"); glob != "" && !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	if !doublestar.ValidatePattern(glob) {
		return nil, fault.New(fault.Validation, "%q is not a valid glob", glob).Then(`Use a glob such as "*.go" or "src/**/*.ts".`)
	}
	files, err := s.store.Files(ctx)
	return slices.DeleteFunc(files, func(file string) bool {
		rest, within := strings.CutPrefix(file, top+"/")
		if !within && top != "." && file != top {
			return true
		}
		return glob != "" && !doublestar.MatchUnvalidated(glob, file) && !doublestar.MatchUnvalidated(glob, rest)
	}), err
}
