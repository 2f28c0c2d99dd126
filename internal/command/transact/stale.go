package transact

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/command/sandbox"
	"remit/internal/fault"
)

// refuseStale returns an error if someone else has changed a file that the command
// changed too, or is still writing to it.
func (t *Tx) refuseStale(ctx context.Context) error {
	paths, err := t.stale(ctx)
	if err != nil {
		return err
	} else if len(paths) == 0 {
		return t.refuseInUse()
	}
	const named, listed = 5, 50
	names := strings.Join(paths[:min(len(paths), named)], ", ")
	if len(paths) > named {
		names += fmt.Sprintf(" and %d more", len(paths)-named)
	}
	return fault.New(fault.StaleFile, "Stale File: someone else changed %s while the command ran", names).
		With("paths", paths[:min(len(paths), listed)]).Then("Nothing was changed. Look at what they did, then run the command again.")
}

// stale lists what someone else has changed since the command started.
func (t *Tx) stale(ctx context.Context) ([]string, error) {
	var paths []string
	absent := map[string]bool{}
	repo := t.site.Workspace.Git
	for _, c := range t.changes {
		name := t.name(c)
		if c.IsDir() || c.Touched || t.output[name] && !t.userFiles[name] {
			continue
		}
		if t.changedMeanwhile(c) {
			paths = append(paths, name)
		} else if c.Old == nil && repo != nil && t.view.ChangedMeanwhile(nearestFolder(c.Path)) {
			absent[name] = true // Someone may have deleted or moved the file meanwhile, which shows only in its folder's time.
		}
	}
	if len(absent) > 0 {
		tracked, err := t.trackedAtStart(ctx, absent)
		if err != nil {
			return nil, err
		}
		paths = append(paths, slices.DeleteFunc(tracked, func(name string) bool { return !absent[name] })...)
	}
	for _, c := range t.records {
		name, _ := t.site.gitName(c.Path)
		// A ref without a file may have been moved, and then packed.
		packed := c.Old == nil && strings.HasPrefix(name, ".git/refs/") && t.view.ChangedMeanwhile(filepath.Join(repo.CommonDir, "packed-refs"))
		changed := !c.IsDir() && (packed || t.changedMeanwhile(c))
		if changed && filepath.Base(name) != "FETCH_HEAD" && !t.onlyRefreshed(ctx, c) {
			paths = append(paths, name)
		}
	}
	if len(t.records) > 0 && t.view.ChangedMeanwhile(filepath.Join(repo.Dir, "HEAD")) {
		paths = append(paths, ".git/HEAD")
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// nearestFolder returns the closest folder above a path that exists.
func nearestFolder(path string) string {
	for {
		parent := filepath.Dir(path)
		if _, err := os.Lstat(parent); err == nil || parent == path {
			return parent
		}
		path = parent
	}
}

func (t *Tx) changedMeanwhile(c sandbox.Entry) bool {
	now, err := os.Lstat(c.Path)
	if err != nil {
		return c.Old != nil && c.New != nil
	}
	return c.Stale || !now.IsDir() && t.view.ChangedMeanwhile(c.Path)
}
