package transact

import (
	"bytes"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"remit/internal/command/sandbox"
)

// maxSettingsBytes keeps the settings small enough for a person to be shown all of them.
const maxSettingsBytes = 128 << 10

// SplitSettings takes git's config, hooks and excludes out of a change that holds other
// work too, as an install does when it sets up hooks. They then land only by
// [Tx.CommitSettings]. Call it before the change is read.
func (t *Tx) SplitSettings() {
	if t.site.Workspace.Git == nil || len(t.changes) == 0 {
		return
	}
	hooks := t.newHooksFolder()
	inHooks := func(c sandbox.Entry) bool { return hooks != "" && strings.HasPrefix(t.name(c), hooks+"/") }
	var settings []sandbox.Entry
	for _, c := range t.changes {
		if !inHooks(c) {
			continue
		} else if c.Old != nil || t.site.guarded(t.name(c)) {
			return // only a new folder is known to hold nothing but hooks
		}
		settings = append(settings, c)
	}
	settings = append(settings, t.forbidden...)
	var size int64
	for _, c := range settings {
		if c.New != nil && !c.IsDir() {
			size += c.New.Size()
		}
	}
	// Where the command's commits came from cannot be worked out under settings of its own.
	untrusted := len(t.forbidden) > 0 && t.usedHistory()
	if len(settings) == 0 || size > maxSettingsBytes || untrusted || slices.ContainsFunc(t.Git, func(f File) bool { return !t.isSetting(f.Path) }) {
		return
	}
	t.settings, t.forbidden, t.Git = settings, nil, nil
	t.changes = slices.DeleteFunc(t.changes, inHooks)
}

// isSetting reports whether an entry of Outcome.Git can be shown to a person as a diff.
func (t *Tx) isSetting(name string) bool {
	c := t.forbidden[slices.IndexFunc(t.forbidden, func(c sandbox.Entry) bool { return c.Path == t.site.locate(name) })]
	if c.IsDir() {
		return c.Old == nil && (name == ".git/hooks" || name == ".git/info")
	}
	regular := c.New != nil && c.New.Mode().IsRegular()
	return path.Dir(name) == ".git/hooks" || regular && (name == ".git/config" || path.Dir(name) == ".git/info")
}

// newHooksFolder returns the folder that core.hooksPath names, if the command has made it
// and it ignores itself, like husky's. Git runs what is in it, and no commit will show that.
func (t *Tx) newHooksFolder() string {
	var made []string
	for _, c := range t.changes {
		if c.Old == nil && filepath.Base(c.Path) == ".gitignore" && !t.output[t.name(c)] {
			if rules, _ := t.readFile(c.Path); ignoresAll(rules) {
				made = append(made, path.Dir(t.name(c)))
			}
		}
	}
	if len(made) == 0 {
		return ""
	}
	var config gitconfig.Config
	data, _ := t.readFile(t.site.locate(".git/config"))
	if gitconfig.NewDecoder(bytes.NewReader(data)).Decode(&config) != nil {
		return ""
	}
	hooks := path.Clean(config.Section("core").Option("hooksPath"))
	if !slices.Contains(made, hooks) || isFolder(t.site.Workspace.Path(hooks)) {
		return ""
	}
	return hooks
}

// Settings returns the changes that SplitSettings took out.
func (t *Tx) Settings() (files []File, err error) {
	for _, c := range t.settings {
		if c.IsDir() {
			continue
		}
		var f File
		var inGit bool
		if f.Path, inGit = t.site.gitName(c.Path); !inGit {
			f.Path = t.name(c)
		}
		if f.Before, err = readContent(c.Path, c.Old); err != nil {
			return nil, err
		}
		if f.After, err = readContent(c.Source, c.New); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// CommitSettings lands the settings, under git's locks.
func (t *Tx) CommitSettings(ctx context.Context) error {
	settings := &Tx{site: t.site, view: t.view, records: t.settings}
	return settings.Commit(ctx, func() error { return nil })
}
