package files

import (
	"context"
	"strings"

	"remit/governance/internal/enforce"
	"remit/governance/internal/gate"
	"remit/internal/fault"
	"remit/internal/text/textdiff"
	"remit/internal/workspace"
)

// diffBytes bounds the diff in a write's result.
const diffBytes = 1500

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
	*enforce.Outcome
}

// Write creates a file or replaces its content.
func (s *Service) Write(ctx context.Context, caller Caller, target Rewrite, content []byte) (*Written, error) {
	if strings.HasSuffix(target.Path, "/") {
		return nil, fault.New(fault.Validation, "%s names a folder", target.Path).Then("Name a file; its folders are made with it.")
	}
	return s.rewrite(ctx, caller, target, true, func(string, *workspace.Content) ([]byte, error) { return content, nil })
}

// Edit replaces pieces of a file's text: all of them, or none.
func (s *Service) Edit(ctx context.Context, caller Caller, target Rewrite, edits []textdiff.Edit) (*Written, error) {
	return s.rewrite(ctx, caller, target, false, func(path string, present *workspace.Content) ([]byte, error) {
		// An edit needs the right to read, since whether its text matches reveals the
		// content.
		if err := s.store.ReadPolicy(caller.Intent).Check(path); err != nil {
			return nil, err
		} else if present == nil {
			return nil, s.store.Missing(path)
		}
		return textdiff.Apply(present.Data, edits, workspace.MaxFileBytes)
	})
}

// rewrite gives a file the content that produce makes from its present one.
// replaces is set if the new content does not depend on the old.
func (s *Service) rewrite(
	ctx context.Context, caller Caller, target Rewrite, replaces bool,
	produce func(path string, present *workspace.Content) ([]byte, error),
) (*Written, error) {
	path, err := s.store.Resolve(target.Path)
	if err != nil {
		return nil, s.store.Refuse(ctx, caller.Cause, err)
	}
	c := gate.Change{Cause: caller.Cause, Class: target.Class, Files: []gate.File{{Path: path}}}
	f := &c.Files[0]
	diff := make(chan string, 1)
	secret := false
	fill := func(p *gate.Policy) (err error) {
		secret = p.Secret(path)
		if f.Before, err = s.store.Read(path); err != nil {
			return err
		} else if f.Before == nil {
			if err := s.store.CheckCreatable(ctx, path); err != nil {
				return err
			}
		}
		if err := s.checkFresh(ctx, caller, path, f.Before, target.ExpectedHash, replaces); err != nil {
			return err
		}
		f.After = &workspace.Content{}
		if f.Before != nil {
			f.After.Mode = f.Before.Mode
		}
		if f.After.Data, err = produce(path, f.Before); err == nil {
			// Compute the diff while the change waits for the disk.
			go func() { diff <- textdiff.Unified(f.Before.Bytes(), f.After.Data, diffBytes) }()
		}
		return err
	}
	made := func() {
		// An edit of a file that was never read does not make the rest of it known.
		if _, seen := caller.LastSeenHash(path); seen || replaces {
			caller.Wrote(path, f.After.Hash())
		}
	}
	out, err := s.enforcer.Apply(ctx, c, &enforce.Call{Class: enforce.ChangeClass}, enforce.Steps{Fill: fill, Made: made})
	if err != nil {
		return nil, err
	}
	written := &Written{Path: path, Hash: f.After.Hash(), Outcome: out}
	if !secret {
		written.Diff = <-diff
	}
	return written, nil
}
