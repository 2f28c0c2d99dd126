package audit

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"remit/internal/git"
	"remit/internal/provenance/blame"
	"remit/internal/spec/intent"
	"remit/trace"
)

// store reads git's objects. To make a tree of the index or of the working tree it
// must also write some, and those go to a scratch folder.
type store struct {
	git     git.Runner
	objects *git.Objects
}

func openStore(ctx context.Context, repo *git.Repo) (*store, error) {
	scratch, err := os.MkdirTemp("", "remit-audit-")
	if err != nil {
		return nil, err
	}
	runner := git.Runner{Repo: repo, ObjectDir: scratch, Index: filepath.Join(scratch, "index"), NoReplace: true, NoHooks: true}
	runner.Config = []string{"core.looseCompression=0"} // The objects are thrown away, and trace/ is a large tree.
	return &store{git: runner, objects: runner.Objects(ctx)}, nil
}

func (s *store) close() {
	s.objects.Close()
	os.RemoveAll(s.git.ObjectDir)
}

// treeOfIndex makes a tree of what is staged, or of the whole working tree.
func (s *store) treeOfIndex(ctx context.Context, withUnstaged bool) (string, error) {
	if err := git.CopyIndex(s.git.Repo.IndexToCommit(), s.git.Index); err != nil {
		return "", err
	}
	if withUnstaged {
		if err := s.git.AddAll(ctx, nil); err != nil {
			return "", err
		}
	}
	return s.git.Text(ctx, "write-tree")
}

// intentFiles returns the files that declare intents in a commit or a tree.
func (s *store) intentFiles(ctx context.Context, root string) (intent.Files, error) {
	entries, err := s.git.ListFolder(ctx, root, intent.Dir)
	if err != nil {
		return nil, err
	}
	files := intent.Files{}
	for _, e := range entries {
		if intent.IsFile(e.Path) && e.IsBlob() {
			if files[e.Path], err = s.objects.Read(e.ID); err != nil {
				return nil, err
			}
		}
	}
	data, err := s.objects.Read(root + ":" + intent.File)
	if data != nil {
		files[intent.File] = data
	}
	return files, err
}

// hasNoLines reports whether either side of a difference is a link or a submodule.
func hasNoLines(d git.Difference) bool {
	return d.HasSubmodule() || d.Before.Mode == git.ModeLink || d.After.Mode == git.ModeLink
}

// contents returns the two sides of a difference. An absent side is nil, and so are
// both sides of a change to a submodule.
func (s *store) contents(d git.Difference) (before, after []byte, err error) {
	if d.HasSubmodule() {
		return nil, nil, nil
	}
	if d.Before.Exists() {
		if before, err = s.objects.Read(d.Before.ID); err != nil {
			return nil, nil, err
		}
	}
	if d.After.Exists() {
		after, err = s.objects.Read(d.After.ID)
	}
	return before, after, err
}

// tree is a git tree as a [blame.Tree].
type tree struct {
	*store
	root     string
	names    []string          // The files of records under trace/, in order.
	segments map[string]string // The blob id of each of those files.
}

func (s *store) tree(ctx context.Context, root string) (*tree, error) {
	entries, err := s.git.ListFolder(ctx, root, trace.SharedDir)
	t := &tree{store: s, root: root, segments: make(map[string]string, len(entries))}
	for _, e := range entries {
		if name, ok := segmentName(e.Path); ok && e.IsRegular() {
			t.names = append(t.names, name)
			t.segments[name] = e.ID
		}
	}
	return t, err
}

func segmentName(path string) (string, bool) {
	name, inside := strings.CutPrefix(path, trace.SharedDir+"/")
	return name, inside && strings.HasSuffix(name, ".jsonl") && !strings.Contains(name, "/")
}

func (t *tree) Segments() ([]string, error) { return t.names, nil }

func (t *tree) Segment(name string) (blame.Segment, error) {
	if t.segments[name] == "" {
		return nil, fs.ErrNotExist
	}
	data, err := t.objects.Read(t.segments[name])
	return inMemory{bytes.NewReader(data)}, err
}

func (t *tree) Text(path string) ([]byte, error) { return t.objects.Read(t.root + ":" + path) }

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }
