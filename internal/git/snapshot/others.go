package snapshot

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remit/internal/git"
	"remit/internal/workspace"
)

// Point is a snapshot, and the commit on which it rests.
type Point struct {
	Tree     Tree   `json:"tree"`
	Revision string `json:"revision,omitempty"`
}

// WithOthers returns an earlier point, brought up to date with the commits that
// others made and that have arrived since. What still differs from the working
// tree is then work done here.
//
// The reflog tells the two apart. Without one, every commit counts as made here.
// So does a file that arrives just as it was written here: written has the
// [workspace.Hash] of each, or "" if it was deleted.
func (s *Store) WithOthers(ctx context.Context, start Point, written map[string]string) (Point, error) {
	revision := start.Revision
	if s.plain || revision == "" || slices.Contains([]string{"", revision}, s.repo.Head().Revision) {
		return start, nil
	}
	session, err := s.begin(ctx)
	if err != nil {
		return start, err
	}
	defer session.end()
	own := session.madeHere(ctx)
	arrived, err := session.git(ctx, nil, "rev-list", "--topo-order", "--parents", "HEAD", "--not", revision, "--")
	if own == nil || err != nil { // err: the revision has been rewritten and collected
		return start, nil
	}
	behindOthers := map[string]bool{}
	var tips, builtOn []string
	for line := range strings.Lines(string(arrived)) {
		ids := strings.Fields(line)
		commit, parents := ids[0], ids[1:]
		switch {
		case own[commit] && !behindOthers[commit]:
			continue
		case own[commit]:
			builtOn = append(builtOn, commit)
		case !behindOthers[commit]:
			tips = append(tips, commit)
		}
		for _, parent := range parents {
			behindOthers[parent] = true
		}
	}
	// Work done here stays so, even once others have built on it.
	touched, err := session.git(ctx, []byte(strings.Join(builtOn, "\n")+"\n"), "diff-tree", "--stdin", "-r", "-c", "-z", "--name-only", "--no-commit-id", "--no-renames")
	if err != nil {
		return start, err
	}
	for _, tip := range tips {
		if base, err := session.git(ctx, nil, "merge-base", revision, tip); err == nil { // unrelated histories have none
			if start.Tree, err = session.merge(ctx, string(bytes.TrimSpace(base)), start.Tree, tip, git.Fields(touched), written); err != nil {
				return start, err
			}
			if len(builtOn) == 0 {
				start.Revision = tip
			}
		}
	}
	return start, nil
}

// madeHere returns the commits that this working tree made, or nil if it keeps no reflog.
func (s *session) madeHere(ctx context.Context) map[string]bool {
	log, err := s.git(ctx, nil, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	if err != nil || !bytes.HasPrefix(log, []byte(s.repo.Head().Revision)) {
		return nil
	}
	own := map[string]bool{}
	for line := range strings.Lines(string(log)) {
		commit, subject, _ := strings.Cut(line, " ")
		action, detail, _ := strings.Cut(subject, ": ")
		verb, _, _ := strings.Cut(action, " ")
		moves := slices.Contains([]string{"checkout", "clone", "reset"}, verb) || strings.HasPrefix(strings.ToLower(detail), "fast-forward") && verb != "commit" ||
			strings.HasSuffix(action, "(start)") || strings.HasSuffix(action, "(finish)") || strings.HasSuffix(action, "(abort)")
		own[commit] = own[commit] || !moves
	}
	return own
}

// merge applies to a snapshot what changed from base to theirs.
func (s *session) merge(ctx context.Context, base string, ours Tree, theirs string, except []string, written map[string]string) (Tree, error) {
	var sides [3]map[string]entry
	for i, tree := range []string{string(ours), base, theirs} {
		listing, err := s.List(ctx, Tree(tree))
		if err != nil {
			return "", err
		}
		sides[i] = entries(listing)
	}
	changed, err := s.Changed(ctx, Tree(base), Tree(theirs))
	if err != nil {
		return "", err
	}
	var updates bytes.Buffer
	for _, path := range changed {
		here, was, result := sides[0][path], sides[1][path], sides[2][path]
		if hash, ok := written[path]; ok && hash == s.hash(ctx, result.id) || slices.Contains(except, path) {
			continue
		}
		if result.id == "" {
			result = entry{"0", was.id}
		} else if here.id != was.id && here.id != "" && was.id != "" {
			if id, err := s.mergeFile(ctx, here.id, was.id, result.id); err == nil { // a binary file is theirs
				result.id = id
			}
		}
		fmt.Fprintf(&updates, "%s %s\t%s\x00", result.mode, result.id, path)
	}
	if _, err := s.git(ctx, nil, "read-tree", string(ours)); err != nil {
		return "", err
	}
	if _, err := s.git(ctx, updates.Bytes(), "update-index", "--replace", "-z", "--index-info"); err != nil {
		return "", err
	}
	return s.write(ctx)
}

// hash returns a blob's [workspace.Hash], or "" if there is no such blob.
func (s *session) hash(ctx context.Context, id string) string {
	data, err := s.git(ctx, nil, "cat-file", "blob", id)
	if err != nil {
		return ""
	}
	return workspace.Hash(data)
}

func (s *session) mergeFile(ctx context.Context, blobs ...string) (string, error) {
	args := []string{"merge-file", "--stdout", "--theirs"}
	for i, id := range blobs {
		data, err := s.git(ctx, nil, "cat-file", "blob", id)
		if err != nil {
			return "", err
		}
		file := filepath.Join(s.scratch, fmt.Sprint(i))
		if err := os.WriteFile(file, data, 0o600); err != nil {
			return "", err
		}
		args = append(args, file)
	}
	merged, err := s.git(ctx, nil, args...)
	if err != nil {
		return "", err
	}
	id, err := s.git(ctx, merged, "hash-object", "-w", "--stdin")
	return string(bytes.TrimSpace(id)), err
}
