//go:build unix

package atomicfile

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFile checks a file's content and mode, and that it is alone in its folder.
func wantFile(t *testing.T, path, content string, mode fs.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	info, err := os.Lstat(path)
	must(t, err)
	if all, _ := os.ReadDir(filepath.Dir(path)); string(data) != content || info.Mode() != mode || len(all) != 1 {
		t.Errorf("got %q with mode %v, in a folder with %v", data, info.Mode(), all)
	}
}

func TestWriteCreatesAFileAndThenKeepsItsMode(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folder", "file")
	must(t, Write(path, []byte("first"), 0o600))
	wantFile(t, path, "first", 0o600)
	must(t, os.Chmod(path, 0o775))
	must(t, Write(path, []byte("next"), 0o600))
	wantFile(t, path, "next", 0o775)
}

func TestWriteGoesThroughALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	must(t, Write(target, []byte("old"), 0o600))
	must(t, os.Symlink(target, link))
	must(t, Write(link, []byte("new"), 0o600))
	wantFile(t, target, "new", 0o600)
	if got, err := os.Readlink(link); got != target {
		t.Errorf("the link was replaced: %v", err)
	}
}

func TestWriteKeepsTheOwner(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	must(t, Write(path, nil, 0o600))
	if os.Chown(path, 1234, 5678) != nil {
		t.Skip("only root can give a file to another user")
	}
	must(t, Write(path, []byte("new"), 0o600))
	var stat syscall.Stat_t
	must(t, syscall.Stat(path, &stat))
	if stat.Uid != 1234 || stat.Gid != 5678 {
		t.Errorf("the owner is %d:%d", stat.Uid, stat.Gid)
	}
}

func TestWriteViaReusesATemporaryFileThatACrashLeft(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/next", []byte("a longer, unfinished value"), 0o600))
	must(t, WriteVia(dir+"/next", dir+"/file", []byte("new"), 0o600))
	wantFile(t, dir+"/file", "new", 0o600)
}

func TestAFailedWriteChangesNothing(t *testing.T) {
	dir := t.TempDir()
	path := dir + "/folder/file"
	must(t, Write(path, []byte("old"), 0o600))
	for name, err := range map[string]error{
		"over a folder":           Write(dir+"/folder", nil, 0o600),
		"beneath a file":          Write(path+"/below", nil, 0o600),
		"with no temporary file":  WriteVia(dir+"/missing/next", path, nil, 0o600),
		"a missing folder's sync": SyncDir(dir + "/missing"),
	} {
		if err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	wantFile(t, path, "old", 0o600)
	if all, _ := os.ReadDir(dir); len(all) != 1 {
		t.Errorf("a temporary file was left: %v", all)
	}
}

func TestAReaderNeverSeesAMixture(t *testing.T) {
	const size = 64 << 10
	path := filepath.Join(t.TempDir(), "file")
	var group sync.WaitGroup
	for writer := range byte(4) {
		group.Go(func() {
			for range 10 {
				if err := Write(path, bytes.Repeat([]byte{writer}, size), 0o600); err != nil {
					t.Error(err)
				}
				if data, err := os.ReadFile(path); len(data) != size || bytes.Count(data, data[:1]) != size {
					t.Errorf("read %d bytes that no one writer wrote: %v", len(data), err)
				}
			}
		})
	}
	group.Wait()
}
