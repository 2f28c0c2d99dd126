package transact

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"iter"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"

	"remit/internal/workspace"
	"remit/internal/workspace/folder"
)

// A listing holds the stamp of every file and folder, by the folder that it is in. Each
// folder's entries are packed, so the many that a command leaves alone cost almost nothing
// to store and to compare.
type listing map[string]entries

// entries are a folder's names in order. Each is followed by a NUL and its stamp.
type entries []byte

func (e entries) with(name string, st stamp) entries {
	e = append(append(e, name...), 0)
	for _, n := range st {
		e = binary.AppendUvarint(e, uint64(n))
	}
	return e
}

func (e entries) all() iter.Seq2[[]byte, stamp] {
	return func(yield func([]byte, stamp) bool) {
		for len(e) > 0 {
			name, rest, _ := bytes.Cut(e, []byte{0})
			var st stamp
			for i := range st {
				n, size := binary.Uvarint(rest)
				st[i], rest = int64(n), rest[max(size, 0):]
			}
			if e = rest; !yield(name, st) {
				return
			}
		}
	}
}

// in returns the stamps in one folder, by path.
func (l listing) in(dir string) map[string]stamp {
	stamps := map[string]stamp{}
	for name, st := range l[dir].all() {
		stamps[join(dir, string(name))] = st
	}
	return stamps
}

// join is a quicker [path.Join] for a clean folder and a name.
func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// differences returns the stamps, before and after, in the folders that two listings do not agree on.
func (l listing) differences(later listing) (before, after map[string]stamp) {
	before, after = map[string]stamp{}, map[string]stamp{}
	for dir, e := range l {
		if !bytes.Equal(e, later[dir]) {
			maps.Copy(before, l.in(dir))
		}
	}
	for dir, e := range later {
		if !bytes.Equal(e, l[dir]) {
			maps.Copy(after, later.in(dir))
		}
	}
	return before, after
}

// MarshalText gives each folder's path, a NUL, and the size and bytes of its entries, in base64.
func (l listing) MarshalText() ([]byte, error) {
	var packed []byte
	for dir, e := range l {
		packed = append(append(packed, dir...), 0)
		packed = append(binary.AppendUvarint(packed, uint64(len(e))), e...)
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalJSON reads what MarshalText wrote, or the first release's stamps by path.
func (l *listing) UnmarshalJSON(data []byte) error {
	*l = listing{}
	text, isText := bytes.CutPrefix(data, []byte(`"`))
	if !isText {
		var byPath workspace.ByPath[stamp]
		err := json.Unmarshal(data, &byPath)
		for _, p := range slices.Sorted(maps.Keys(byPath)) {
			l.add(p, byPath[p])
		}
		return err
	}
	packed, err := base64.StdEncoding.AppendDecode(nil, bytes.TrimSuffix(text, []byte(`"`)))
	for err == nil && len(packed) > 0 {
		dir, rest, _ := bytes.Cut(packed, []byte{0})
		size, n := binary.Uvarint(rest)
		if n <= 0 || size > uint64(len(rest)-n) {
			return errors.New("its list of files is cut short")
		}
		(*l)[string(dir)], packed = rest[n:][:size], rest[n:][size:]
	}
	return err
}

func (l listing) add(p string, st stamp) { l[path.Dir(p)] = l[path.Dir(p)].with(path.Base(p), st) }

// A walker lists folders and all that is below them, on every core.
type walker struct {
	site      Site
	worktrees []string
	// skips says which folders are left out, with all that they hold.
	skips func(p string) bool

	mu     sync.Mutex
	files  listing
	newest int64 // the latest time at which anything in files changed, in Unix nanoseconds
}

// walk lists the working tree, without the worktrees that are nested in it. It adds the files in git's directory that
// decide what git runs and what it sees.
func (s Site) walk(ctx context.Context, skips func(p string) bool) (*walker, error) {
	w := &walker{site: s, worktrees: s.Workspace.Git.NestedWorktrees(), skips: skips, files: listing{}}
	roots := []string{"."}
	if repo := s.Workspace.Git; repo != nil {
		own, _ := s.gitName(repo.Dir)
		for _, p := range []string{".git/config", ".git/hooks", ".git/info/exclude", ".git/info/attributes", ".git/objects/info/alternates", own + "/config.worktree"} {
			if info, err := os.Lstat(s.locate(p)); err == nil {
				changed, _ := identity(info)
				w.files.add(p, stampOf(info))
				if w.newest = max(w.newest, changed.UnixNano()); info.IsDir() {
					roots = append(roots, p)
				}
			}
		}
	}
	return w, w.descend(ctx, roots)
}

// include lists some folders that were skipped, with a new rule for what is below and beside them.
func (w *walker) include(ctx context.Context, dirs []string, skips func(p string) bool) error {
	w.skips = skips
	for _, dir := range dirs {
		w.list(path.Dir(dir))
	}
	return w.descend(ctx, dirs)
}

func (w *walker) descend(ctx context.Context, roots []string) error {
	var running sync.WaitGroup
	idle := make(chan struct{}, runtime.GOMAXPROCS(0)-1)
	var visit func(dirs []string)
	visit = func(dirs []string) {
		for i := 0; i < len(dirs) && ctx.Err() == nil; i++ {
			if half := (i + 1 + len(dirs)) / 2; half < len(dirs) {
				select {
				case idle <- struct{}{}:
					share := dirs[half:]
					dirs = dirs[:half]
					running.Go(func() { visit(share); <-idle })
				default:
				}
			}
			visit(w.list(dirs[i]))
		}
	}
	visit(roots)
	running.Wait()
	return ctx.Err()
}

// list adds one folder's entries, and returns the folders among them that are to be listed too.
func (w *walker) list(dir string) (below []string) {
	full := w.site.locate(dir)
	found, _ := folder.List(full) // A folder that was made unreadable shows up as a change of mode.
	packed := make(entries, 0, 32*len(found))
	var newest int64
	for _, e := range found {
		st := stamp{int64(e.Mode), e.Size, e.Changed ^ int64(e.Inode)<<32}
		if e.Mode.IsDir() {
			p := join(dir, e.Name)
			isState := strings.HasSuffix(w.site.Workspace.StateDir, e.Name) && w.site.locate(p) == w.site.Workspace.StateDir
			if p == ".git" || isState || slices.Contains(w.worktrees, p) || w.skips(p) {
				continue
			} else if e.Name != ".git" {
				below = append(below, p)
			}
			st = stamp{int64(e.Mode)}
		}
		if dir == workspace.Orchestration && e.Name == "intent_map.md" {
			continue
		}
		packed = packed.with(e.Name, st)
		// A folder's time is no part of its stamp, and remit's own records are never waited for.
		if e.Changed > newest && !e.Mode.IsDir() && !IsLedger(join(dir, e.Name)) {
			newest = e.Changed
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files[dir], w.newest = packed, max(w.newest, newest)
	return below
}
