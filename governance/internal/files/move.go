package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"remit/governance/internal/enforce"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/workspace"
)

const maxMovedFiles = 1000

// Delete removes a file, or a symbolic link itself.
func (s *Service) Delete(ctx context.Context, caller Caller, given string) (*enforce.Outcome, error) {
	path, err := s.store.ResolveEntry(given)
	if err != nil {
		return nil, s.store.Refuse(ctx, caller.Cause, err)
	}
	c := gate.Change{Cause: caller.Cause, Files: []gate.File{{Path: path}}}
	return s.enforcer.Apply(ctx, c, &enforce.Call{Class: enforce.ChangeClass}, enforce.Steps{
		Fill: func(*gate.Policy) (err error) {
			c.Files[0].Before, err = s.readForRemoval(ctx, caller, path)
			return err
		},
		Made: func() { caller.Wrote(path, "") },
	})
}

// Move renames a file, or a folder with all that it holds. It replaces nothing.
func (s *Service) Move(ctx context.Context, caller Caller, fromGiven, toGiven string) (*enforce.Outcome, error) {
	from, fromErr := s.store.ResolveEntry(fromGiven)
	to, toErr := s.store.ResolveEntry(toGiven)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, s.store.Refuse(ctx, caller.Cause, fault.From(err))
	}
	if from == "." || strings.HasPrefix(to, from+"/") {
		return nil, fault.New(fault.Validation, "%s cannot be moved into itself", from).Then("Choose a destination outside it.")
	}
	files, folders, err := s.listTree(from)
	if err != nil {
		return nil, err
	}
	c := gate.Change{Cause: caller.Cause}
	for _, file := range files {
		c.Files = append(c.Files, gate.File{Path: file}, gate.File{Path: to + file[len(from):], From: file})
	}
	fill := func(p *gate.Policy) (err error) {
		if _, exists := s.store.Kind(to); exists {
			return fault.New(fault.AlreadyExists, "%s already exists", to).With("path", to).Then("Choose another name, or delete it first.")
		}
		if err := s.store.CheckCreatable(ctx, to); err != nil {
			return err
		}
		readable := p.ReadPolicy(caller.Intent)
		for pair := range slices.Chunk(c.Files, 2) {
			// Moving a file that may not be read would make it readable under its new name.
			if err := readable.Check(pair[0].Path); err != nil {
				return err
			}
			if pair[0].Before, err = s.readForRemoval(ctx, caller, pair[0].Path); err != nil {
				return err
			}
			pair[1].After = pair[0].Before
		}
		return nil
	}
	made := func() {
		for pair := range slices.Chunk(c.Files, 2) {
			_, seen := caller.LastSeenHash(pair[0].Path)
			if _, known := caller.LastSeenHash(pair[1].Path); seen || known {
				caller.Wrote(pair[1].Path, pair[1].After.Hash())
			}
			caller.Wrote(pair[0].Path, "")
		}
		for _, folder := range slices.Backward(folders) {
			os.Remove(s.store.Path(folder)) // only if it is empty
		}
	}
	return s.enforcer.Apply(ctx, c, &enforce.Call{Class: enforce.ChangeClass}, enforce.Steps{Fill: fill, Made: made})
}

// readForRemoval reads a file that is about to be moved or deleted. It refuses one
// that is missing, or has changed since the caller read it.
func (s *Service) readForRemoval(ctx context.Context, caller Caller, path string) (*workspace.Content, error) {
	present, err := s.store.Read(path)
	if err != nil {
		return nil, err
	} else if present == nil {
		return nil, s.store.Missing(path)
	}
	return present, s.checkFresh(ctx, caller, path, present, "", false)
}

// listTree returns the path itself, or the files and folders in it if it is a folder.
func (s *Service) listTree(top string) (files, folders []string, err error) {
	if kind, _ := s.store.Kind(top); !kind.IsDir() {
		return []string{top}, nil, nil
	}
	err = fs.WalkDir(os.DirFS(s.store.Path(top)), ".", func(rel string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return workspace.Explain(top, err)
		case entry.IsDir():
			folders = append(folders, path.Join(top, rel))
		case len(files) == maxMovedFiles:
			return fault.New(fault.TooLarge, "%s holds more than %d files", top, maxMovedFiles).Then("Move it in parts, or with execute_command.")
		default:
			files = append(files, path.Join(top, rel))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fault.New(fault.Validation, "%s holds no file", top).Then("An empty folder needs no moving: write files where you want them.")
	}
	return files, folders, err
}
