package snapshot

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"remit/internal/git"
	"remit/internal/workspace"
)

// Point is a snapshot, and the commit that was checked out when it was taken.
type Point struct {
	Tree     Tree   `json:"tree"`
	Revision string `json:"revision,omitempty"`
}

// WithOthers returns an earlier point, brought up to date with the commits that
// others made and that have arrived since. What still differs from the working
// tree is then work done here.
//
// The reflog shows which commits were made here. If it does not reach back to the point,
// all count as made here. A file that arrives with exactly the content that was written here
// also counts as work done here. written holds the [workspace.Hash] of each such file, or "" if it
// was deleted.
func (s *Store) WithOthers(ctx context.Context, start Point, written map[string]string) (Point, error) {
	revision := start.Revision
	if s.withoutGit || revision == "" {
		return start, nil
	}
	if head := s.repo.Head().Revision; head == "" || head == revision {
		return start, nil
	}
	session, err := s.begin(ctx)
	if err != nil {
		return start, err
	}
	defer session.end()
	own := session.madeHere(ctx)
	arrived, err := session.git.Run(ctx, "rev-list", "--topo-order", "--parents", "HEAD", "--not", revision, "--")
	_, logReachesStart := own[revision]
	if !logReachesStart || err != nil { // If rev-list failed, the revision was rewritten and git has deleted it.
		return start, nil
	}
	ancestorOfOthers := map[string]bool{}
	var tips, builtOn []string
	for line := range strings.Lines(string(arrived)) {
		ids := strings.Fields(line)
		commit, parents := ids[0], ids[1:]
		switch {
		case own[commit] && !ancestorOfOthers[commit]:
			continue
		case own[commit]:
			builtOn = append(builtOn, commit)
		case !ancestorOfOthers[commit]:
			tips = append(tips, commit)
		}
		for _, parent := range parents {
			ancestorOfOthers[parent] = true
		}
	}
	// A commit made here still counts as work done here after others have built on it.
	touched, err := session.git.Pipe(ctx, []byte(strings.Join(builtOn, "\n")+"\n"), "diff-tree", "--stdin", "-r", "-c", "-z", "--name-only", "--no-commit-id", "--no-renames")
	if err != nil {
		return start, err
	}
	for _, tip := range tips {
		base, err := session.git.Text(ctx, "merge-base", revision, tip)
		if err != nil { // The histories are unrelated.
			continue
		}
		if start.Tree, err = session.merge(ctx, base, start.Tree, tip, git.Fields(touched), written); err != nil {
			return start, err
		}
		if len(builtOn) == 0 {
			start.Revision = tip
		}
	}
	return start, nil
}

// madeHere returns the commits that this working tree made, or nil if it keeps no reflog.
func (s *session) madeHere(ctx context.Context) map[string]bool {
	log, err := s.git.Run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	if err != nil || !bytes.HasPrefix(log, []byte(s.repo.Head().Revision)) {
		return nil
	}
	own := map[string]bool{}
	for line := range strings.Lines(string(log)) {
		commit, subject, _ := strings.Cut(line, " ")
		action, detail, _ := strings.Cut(subject, ": ")
		verb, _, _ := strings.Cut(action, " ")
		switched := verb == "checkout" || verb == "clone" || verb == "reset"
		fastForwarded := verb != "commit" && strings.HasPrefix(strings.ToLower(detail), "fast-forward")
		rebaseStep := strings.HasSuffix(action, "(start)") || strings.HasSuffix(action, "(finish)") || strings.HasSuffix(action, "(abort)")
		onlyMovedHead := switched || fastForwarded || rebaseStep
		own[commit] = own[commit] || !onlyMovedHead
	}
	return own
}

// merge applies to a snapshot what changed from base to theirs, except in the files
// that are work done here.
func (s *session) merge(ctx context.Context, base string, ours Tree, theirs string, except []string, written map[string]string) (Tree, error) {
	entries, err := s.git.List(ctx, string(ours))
	if err != nil {
		return "", err
	}
	ourIDs := map[string]string{}
	for _, e := range entries {
		ourIDs[e.Path] = e.ID
	}
	differences, err := s.git.Diff(ctx, base, theirs)
	if err != nil {
		return "", err
	}
	objects := s.git.Objects(ctx)
	defer objects.Close()
	var updates []git.Difference
	for _, d := range differences {
		hash, wasWritten := written[d.Path]
		if slices.Contains(except, d.Path) || wasWritten && hash == hashOf(objects, d.After) {
			continue
		}
		ourID := ourIDs[d.Path]
		changedHere := ourID != "" && d.Before.Exists() && ourID != d.Before.ID
		if d.After.Exists() && changedHere {
			// A binary file cannot be merged, and stays as theirs.
			if id, err := s.mergeFile(ctx, objects, ourID, d.Before.ID, d.After.ID); err == nil {
				d.After.ID = id
			}
		}
		updates = append(updates, d)
	}
	return s.update(ctx, ours, updates)
}

// hashOf returns the [workspace.Hash] of an entry, or "" if it has no content to read.
func hashOf(objects *git.Objects, e git.Entry) string {
	if !e.IsBlob() {
		return ""
	}
	data, err := objects.Read(e.ID)
	if err != nil {
		return ""
	}
	return workspace.Hash(data)
}

// mergeFile merges the blobs ours, base and theirs, and returns the result's id.
// Where they conflict, theirs wins.
func (s *session) mergeFile(ctx context.Context, objects *git.Objects, blobs ...string) (id string, err error) {
	var sides [3][]byte
	for i, blob := range blobs {
		if sides[i], err = objects.Read(blob); err != nil {
			return "", err
		}
	}
	merged, _, err := s.git.MergeFile(ctx, sides, "--theirs")
	if err != nil {
		return "", err
	}
	return git.Trimmed(s.git.Pipe(ctx, merged, "hash-object", "-w", "--stdin"))
}
