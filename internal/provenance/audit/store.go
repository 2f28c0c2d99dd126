package audit

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"remit/internal/git"
	"remit/internal/provenance/blame"
	"remit/trace"
)

// store reads git's objects. What it has to write, to make a tree of the index
// or of the working tree, goes to a scratch folder.
type store struct {
	repo    *git.Repo
	scratch string

	reading sync.Mutex
	batch   *exec.Cmd
	ask     io.WriteCloser
	answers *bufio.Reader
}

func openStore(ctx context.Context, repo *git.Repo) (s *store, err error) {
	s = &store{repo: repo}
	if s.scratch, err = os.MkdirTemp("", "remit-audit-"); err != nil {
		return nil, err
	}
	s.batch = s.command(ctx, "cat-file", "--batch")
	ask, askErr := s.batch.StdinPipe()
	answers, answersErr := s.batch.StdoutPipe()
	if err = errors.Join(askErr, answersErr); err == nil {
		err = s.batch.Start()
	}
	if err != nil {
		os.RemoveAll(s.scratch)
		return nil, err
	}
	s.ask, s.answers = ask, bufio.NewReader(answers)
	return s, nil
}

func (s *store) close() {
	s.ask.Close()
	_ = s.batch.Wait() // every answer has been read
	os.RemoveAll(s.scratch)
}

func (s *store) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := s.repo.Command(ctx, args...)
	objects := `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(filepath.Join(s.repo.CommonDir, "objects")) + `"`
	cmd.Env = append(cmd.Env, "GIT_OBJECT_DIRECTORY="+s.scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+objects,
		"GIT_INDEX_FILE="+filepath.Join(s.scratch, "index"), "GIT_NO_REPLACE_OBJECTS=1")
	return cmd
}

func (s *store) git(ctx context.Context, args ...string) ([]byte, error) {
	return git.Output(s.command(ctx, args...))
}

// id runs a command that prints an object's id.
func (s *store) id(ctx context.Context, args ...string) (string, error) {
	out, err := s.git(ctx, args...)
	return string(bytes.TrimSpace(out)), err
}

// blob returns the content that a name such as TREE:PATH stands for, or nil if
// it names no file.
func (s *store) blob(name string) ([]byte, error) {
	if strings.ContainsAny(name, "\r\n") { // only a path looked up on the off chance can be
		return nil, nil
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	_, err := fmt.Fprintln(s.ask, name)
	header, readErr := s.answers.ReadString('\n')
	if err = errors.Join(err, readErr); err != nil {
		return nil, fmt.Errorf("git cat-file %s: %w", name, err)
	}
	fields := strings.Fields(header)
	size, err := strconv.Atoi(fields[len(fields)-1])
	if err != nil && strings.Contains(name, ":") {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("git cat-file: %s", strings.TrimSpace(header))
	}
	data := make([]byte, size+1)
	if _, err := io.ReadFull(s.answers, data); err != nil || fields[1] != "blob" {
		return nil, err
	}
	return data[:size], nil
}

// indexFile returns the index that git would commit: inside a hook, often not the usual one.
func indexFile(repo *git.Repo) string {
	path := os.Getenv("GIT_INDEX_FILE")
	if !filepath.IsAbs(path) {
		path = filepath.Join(repo.Root, path)
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err != nil || dir != repo.Dir {
		return filepath.Join(repo.Dir, "index") // it is unset, or some other repository's
	}
	return path
}

// treeOfIndex makes a tree of what is staged, and with all of what is not, too.
func (s *store) treeOfIndex(ctx context.Context, all bool) (string, error) {
	from, to := indexFile(s.repo), filepath.Join(s.scratch, "index")
	if info, err := os.Stat(from); err == nil {
		data, err := os.ReadFile(from)
		// Git judges by the index's own time whether an entry can be trusted.
		if err := errors.Join(err, os.WriteFile(to, data, 0o600), os.Chtimes(to, time.Time{}, info.ModTime())); err != nil {
			return "", err
		}
	}
	if all {
		if _, err := s.git(ctx, "-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "add", "--all"); err != nil {
			return "", err
		}
	}
	return s.id(ctx, "-c", "core.splitIndex=false", "write-tree")
}

// A difference is one file's, between two trees. A side that is absent has no id.
type difference struct {
	path, from    string // from is the path before, which differs after a rename
	before, after string
	opaque        bool // a link or a submodule, on either side
	submodule     bool
}

// differences reads the output of --raw -z.
func differences(raw []byte) []difference {
	var all []difference
	for fields := git.Fields(raw); len(fields) >= 2; {
		about := strings.Fields(strings.TrimLeft(fields[0], "\n:"))
		d := difference{path: fields[1], from: fields[1]}
		if fields = fields[2:]; strings.HasPrefix(about[4], "R") {
			d.path, fields = fields[0], fields[1:]
		}
		for side, id := range []*string{&d.before, &d.after} {
			if mode := about[side]; mode != "000000" {
				*id, d.opaque, d.submodule = about[2+side], d.opaque || !strings.HasPrefix(mode, "100"), d.submodule || mode == "160000"
			}
		}
		all = append(all, d)
	}
	return all
}

// contents returns a difference's two sides; nil is absent.
func (s *store) contents(d difference) (before, after []byte, err error) {
	if d.before != "" && !d.submodule {
		before, err = s.blob(d.before)
	}
	if d.after != "" && !d.submodule && err == nil {
		after, err = s.blob(d.after)
	}
	return before, after, err
}

// tree is a git tree, as blame reads it.
type tree struct {
	*store
	root     string
	names    []string
	segments map[string]string // blob ids by name
}

func (s *store) tree(ctx context.Context, root string) (*tree, error) {
	listing, err := s.git(ctx, "ls-tree", "-z", "--full-tree", root, "--", trace.SharedDir+"/")
	t := &tree{store: s, root: root, segments: map[string]string{}}
	for _, entry := range git.Fields(listing) {
		about, path, _ := strings.Cut(entry, "\t")
		if name, ok := segmentName(path); ok && strings.HasPrefix(about, "100") {
			t.names, t.segments[name] = append(t.names, name), strings.Fields(about)[2]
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
	data, err := t.blob(t.segments[name])
	return inMemory{bytes.NewReader(data)}, err
}

func (t *tree) Text(path string) ([]byte, error) { return t.blob(t.root + ":" + path) }

type inMemory struct{ *bytes.Reader }

func (inMemory) Close() error { return nil }
