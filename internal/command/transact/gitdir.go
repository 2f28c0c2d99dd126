package transact

import (
	"bytes"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"remit/internal/command/sandbox"
)

// A role says what happens to a change inside git's directory.
type role int

const (
	forbidden role = iota // anything that is not known to be harmless
	dropped               // caches, left-over locks, and the removal of objects
	object                // added if it is not there yet
	record                // refs, logs, the index: replaced under git's lock
)

// gitName returns the name under which an absolute path in git's directory is
// shown, such as ".git/config", and whether it is in there.
func (s Site) gitName(full string) (string, bool) {
	if s.Workspace.Git == nil {
		return "", false
	}
	rel, err := filepath.Rel(s.Workspace.Git.CommonDir, full)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return path.Join(".git", filepath.ToSlash(rel)), true
}

// locate is the inverse of gitName, for any path of an outcome.
func (s Site) locate(p string) string {
	if rest, ok := strings.CutPrefix(p, ".git/"); ok && s.Workspace.Git != nil {
		return filepath.Join(s.Workspace.Git.CommonDir, rest)
	}
	return s.Workspace.Path(p)
}

// roleOf classifies a change inside git's directory, given its name from gitName.
func (s Site) roleOf(name string, c sandbox.Entry) role {
	rel := strings.TrimPrefix(name, ".git/")
	if own, _ := s.gitName(s.Workspace.Git.Dir); strings.HasPrefix(name, own+"/") {
		rel = strings.TrimPrefix(name, own+"/")
	}
	if strings.HasPrefix(rel, "modules/") {
		rel = withinSubmodule(c.Path, rel)
	}
	top, _, _ := strings.Cut(rel, "/")
	matches := func(patterns ...string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { ok, _ := path.Match(pattern, rel); return ok })
	}
	folder := c.IsDir()
	linkOrDevice := c.New != nil && !c.New.IsDir() && !c.New.Mode().IsRegular()
	folderModeChanged := folder && c.Old != nil && c.New != nil
	switch {
	case c.Touched, strings.HasSuffix(rel, ".lock"), matches("gc.log", "gc.pid", "info/refs"), rel == "info" && c.Old == nil:
		return dropped
	case linkOrDevice, folderModeChanged,
		matches("objects/info/*alternates"), strings.HasPrefix(rel, "refs/replace"), matches("HEAD", "refs", "objects") && c.New == nil:
		return forbidden
	case matches("objects/??/*", "objects/pack/pack-*", "lfs/objects/*/*/*") && !folder && c.Old == nil:
		return object
	case top == "objects" || top == "lfs":
		return dropped
	case slices.Contains([]string{"refs", "logs", "reftable", "rebase-merge", "rebase-apply", "sequencer", "rr-cache"}, top),
		!folder && matches("HEAD", "*_HEAD", "index", "sharedindex.*", "packed-refs", "shallow", "MERGE_*", "AUTO_MERGE", "*_EDITMSG", "EDIT_DESCRIPTION", "SQUASH_MSG", "BISECT_*"):
		return record
	case rel == "config" && c.Old != nil && c.New != nil:
		before, beforeErr := os.ReadFile(c.Path)
		after, afterErr := os.ReadFile(c.Source)
		if errors.Join(beforeErr, afterErr) == nil && onlyTracking(before, after) {
			return record
		}
	}
	return forbidden
}

// withinSubmodule shortens a path under modules/ to one from the git directory
// of the innermost submodule, if that exists already.
func withinSubmodule(full, rel string) string {
	names := strings.Split(rel, "/")
	for i := len(names) - 1; i > 1; i-- {
		full = filepath.Dir(full)
		_, noHead := os.Lstat(filepath.Join(full, "HEAD"))
		if _, noConfig := os.Lstat(filepath.Join(full, "config")); noHead == nil && noConfig == nil {
			return path.Join(names[i:]...)
		}
	}
	return rel
}

// onlyTracking reports whether two versions of git's config differ only in the
// upstreams of branches, which switch, push -u and branch -d write there.
func onlyTracking(before, after []byte) bool {
	settings := func(data []byte) (all []string, ok bool) {
		var config gitconfig.Config
		if gitconfig.NewDecoder(bytes.NewReader(data)).Decode(&config) != nil {
			return nil, false
		}
		for _, section := range config.Sections {
			for _, o := range section.Options {
				all = append(all, section.Name+"\x00"+o.Key+"\x00"+o.Value)
			}
			for _, sub := range section.Subsections {
				for _, o := range sub.Options {
					// A branch may name a remote, but not an address or merge options, which can run a
					// program.
					address := (o.IsKey("remote") || o.IsKey("pushRemote")) && strings.ContainsAny(o.Value, `:/\`)
					tracks := !address && !o.IsKey("mergeOptions")
					if !section.IsName("branch") || !tracks {
						all = append(all, section.Name+"\x00"+sub.Name+"\x00"+o.Key+"\x00"+o.Value)
					}
				}
			}
		}
		return all, true
	}
	old, oldOK := settings(before)
	now, nowOK := settings(after)
	// Deleting a branch removes all its settings, so a branch's setting may disappear.
	old = slices.DeleteFunc(old, func(s string) bool { return strings.HasPrefix(s, "branch\x00") && !slices.Contains(now, s) })
	return oldOK && nowOK && slices.Equal(old, now)
}
