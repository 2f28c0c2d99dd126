package governance

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

const (
	diffBytes     = 1500 // of the diff in a write's result
	maxMovedFiles = 1000
)

// Rewrite names a file to change, and what the agent says about the change.
type Rewrite struct {
	Path         string
	ExpectedHash string
	Class        string
}

// Written is the outcome of changing one file's content.
type Written struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
	Diff string `json:"diff"`
	*Outcome
}

// Write creates a file or replaces its content.
func (w *Work) Write(ctx context.Context, target Rewrite, content []byte) (*Written, error) {
	if strings.HasSuffix(target.Path, "/") {
		return nil, fault.New(fault.Validation, "%s names a folder", target.Path).Then("Name a file; its folders are made with it.")
	}
	return w.rewrite(ctx, target, true, func(string, *Content) ([]byte, error) { return content, nil })
}

// Edit replaces pieces of a file's text: all of them, or none.
func (w *Work) Edit(ctx context.Context, target Rewrite, edits []textdiff.Edit) (*Written, error) {
	return w.rewrite(ctx, target, false, func(path string, present *Content) ([]byte, error) {
		// Whether some text matches says what the file holds.
		if err := w.Repo.ReadPolicy(w.Intent).Check(path); err != nil {
			return nil, err
		} else if present == nil {
			return nil, missing(path)
		}
		return textdiff.Apply(present.Data, edits, workspace.MaxFileBytes)
	})
}

func (w *Work) rewrite(ctx context.Context, target Rewrite, replaces bool, produce func(path string, present *Content) ([]byte, error)) (*Written, error) {
	r := w.Repo
	path, err := r.Resolve(target.Path)
	if err != nil {
		return nil, r.Refuse(ctx, w.Cause, err)
	}
	c := gate.Change{Cause: w.Cause, Class: target.Class, Files: []FileChange{{Path: path}}}
	f := &c.Files[0]
	diff := make(chan string, 1)
	secret := false
	fill := func(p *Policy) (err error) {
		secret = p.Secret(path)
		if f.Before, err = r.Read(path); err != nil {
			return err
		}
		if err := w.checkFresh(ctx, path, f.Before, target.ExpectedHash, replaces); err != nil {
			return err
		}
		f.After = &Content{}
		if f.Before != nil {
			f.After.Mode = f.Before.Mode
		}
		if f.After.Data, err = produce(path, f.Before); err == nil {
			go func() { diff <- textdiff.Unified(f.Before.Bytes(), f.After.Data, diffBytes) }() // while the disk syncs
		}
		return err
	}
	made := func() {
		// An edit of a file that was never read does not make the rest of it known.
		if _, seen := w.lastSeenHash(path); seen || replaces {
			w.wrote(path, f.After.Hash())
		}
	}
	out, err := r.ApplyChange(ctx, c, &Call{Class: ChangeClass}, Steps{Fill: fill, Made: made})
	if err != nil {
		return nil, err
	}
	written := &Written{Path: path, Hash: f.After.Hash(), Outcome: out}
	if !secret {
		written.Diff = <-diff
	}
	return written, nil
}

// Delete removes a file, or a symbolic link itself.
func (w *Work) Delete(ctx context.Context, given string) (*Outcome, error) {
	path, err := w.Repo.ResolveEntry(given)
	if err != nil {
		return nil, w.Repo.Refuse(ctx, w.Cause, err)
	}
	c := gate.Change{Cause: w.Cause, Files: []FileChange{{Path: path}}}
	return w.Repo.ApplyChange(ctx, c, &Call{Class: ChangeClass}, Steps{
		Fill: func(*Policy) (err error) {
			c.Files[0].Before, err = w.takeExisting(ctx, path)
			return err
		},
		Made: func() { w.wrote(path, "") },
	})
}

// Move renames a file, or a folder with all that it holds. It replaces nothing.
func (w *Work) Move(ctx context.Context, fromGiven, toGiven string) (*Outcome, error) {
	r := w.Repo
	from, fromErr := r.ResolveEntry(fromGiven)
	to, toErr := r.ResolveEntry(toGiven)
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, r.Refuse(ctx, w.Cause, fault.From(err))
	}
	if from == "." || strings.HasPrefix(to, from+"/") {
		return nil, fault.New(fault.Validation, "%s cannot be moved into itself", from).Then("Choose a destination outside it.")
	}
	files, folders, err := r.beneath(from)
	if err != nil {
		return nil, err
	}
	c := gate.Change{Cause: w.Cause}
	for _, file := range files {
		c.Files = append(c.Files, FileChange{Path: file}, FileChange{Path: to + file[len(from):], From: file})
	}
	fill := func(p *Policy) (err error) {
		if _, exists := r.Kind(to); exists {
			return fault.New(fault.AlreadyExists, "%s already exists", to).With("path", to).Then("Choose another name, or delete it first.")
		}
		readable := p.ReadPolicy(w.Intent)
		for pair := range slices.Chunk(c.Files, 2) {
			if err := readable.Check(pair[0].Path); err != nil { // under another name it could be read
				return err
			}
			if pair[0].Before, err = w.takeExisting(ctx, pair[0].Path); err != nil {
				return err
			}
			pair[1].After = pair[0].Before
		}
		return nil
	}
	made := func() {
		for pair := range slices.Chunk(c.Files, 2) {
			_, seen := w.lastSeenHash(pair[0].Path)
			if _, known := w.lastSeenHash(pair[1].Path); seen || known {
				w.wrote(pair[1].Path, pair[1].After.Hash())
			}
			w.wrote(pair[0].Path, "")
		}
		for _, folder := range slices.Backward(folders) {
			os.Remove(r.Path(folder)) // only if it is empty
		}
	}
	return r.ApplyChange(ctx, c, &Call{Class: ChangeClass}, Steps{Fill: fill, Made: made})
}

// takeExisting reads a file that is about to lose its name.
func (w *Work) takeExisting(ctx context.Context, path string) (*Content, error) {
	present, err := w.Repo.Read(path)
	if err != nil {
		return nil, err
	} else if present == nil {
		return nil, missing(path)
	}
	return present, w.checkFresh(ctx, path, present, "", false)
}

// beneath returns the path itself, or the files and folders in it if it is a folder.
func (r *Repo) beneath(top string) (files, folders []string, err error) {
	if kind, _ := r.Kind(top); !kind.IsDir() {
		return []string{top}, nil, nil
	}
	err = fs.WalkDir(os.DirFS(r.Path(top)), ".", func(rel string, entry fs.DirEntry, err error) error {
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

func missing(path string) error {
	return fault.New(fault.NotFound, "%s does not exist", path).With("path", path).
		Then("Check the path with list_files; write_to_file creates a file.")
}
