package workspace

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"remit/internal/fault"
)

// linked returns a workspace with links of every kind, and the folder above it.
func linked(t *testing.T) (*Workspace, string) {
	top := tree(t, "repo-other/file = outside", "alias -> repo", "repo/src/deep/a.go = inside", `repo/odd\name`,
		"repo/short -> src/deep", "repo/absolute -> $TOP/repo/src", "repo/chain -> short/a.go",
		"repo/dangling -> src/new/b.go", "repo/out -> ../repo-other", "repo/dangling-out -> $TOP/nowhere/x",
		"repo/ping -> pong", "repo/pong -> ping")
	return open(t, top+"/alias"), top
}

func TestResolve(t *testing.T) {
	const outside, invalid, tooLarge = string(fault.OutsideWorkspace), string(fault.Validation), string(fault.TooLarge)
	w, top := linked(t)
	for _, each := range []struct {
		path, want string // a path from the root, or the code of a refusal
		entry      string // what ResolveEntry gives, if that differs
	}{
		{path: ".", want: "."},
		{path: "./src//new/../b.go", want: "src/b.go"},
		{path: `src\deep\a.go`, want: "src/deep/a.go"},
		{path: `odd\name`, want: `odd\name`},
		{path: "..name", want: "..name"},
		{path: top + "/repo/src", want: "src"},
		{path: top + "/alias/src", want: "src"},
		{path: "../repo/src", want: "src"},

		{path: "short/a.go", want: "src/deep/a.go"},
		{path: "short/../b.go", want: "src/b.go"},
		{path: "absolute/new.go", want: "src/new.go"},
		{path: "chain", want: "src/deep/a.go", entry: "chain"},
		{path: "dangling", want: "src/new/b.go", entry: "dangling"},

		{path: "..", want: outside},
		{path: "src/../../repo-other/file", want: outside},
		{path: `..\repo-other\file`, want: outside},
		{path: top + "/repo-other/file", want: outside},
		{path: "~/file", want: outside},
		{path: "out/file", want: outside},
		{path: "out/../x", want: outside},
		{path: "missing/../out/file", want: outside},
		{path: "out", want: outside, entry: "out"},
		{path: "dangling-out", want: outside, entry: "dangling-out"},

		{path: "ping", want: invalid, entry: "ping"},
		{path: "ping/x", want: invalid},
		{path: " ", want: invalid},
		{path: "a\x00b", want: invalid},
		{path: "a\nb", want: invalid},
		{path: strings.Repeat("a", maxNameBytes+1), want: tooLarge},
		{path: strings.Repeat("a/", maxPathBytes), want: tooLarge},
	} {
		outcome := func(path string, err error) string {
			if err != nil {
				return string(fault.From(err).Code)
			}
			return path
		}
		if got := outcome(w.Resolve(each.path)); got != each.want {
			t.Errorf("Resolve(%.60q) = %s, want %s", each.path, got, each.want)
		}
		if got, want := outcome(w.ResolveEntry(each.path)), cmp.Or(each.entry, each.want); got != want {
			t.Errorf("ResolveEntry(%.60q) = %s, want %s", each.path, got, want)
		}
	}
}

func TestReadStaysInsideIfAFolderBecomesALink(t *testing.T) {
	w, _ := linked(t)
	path, err := w.Resolve("src/file")
	must(t, err)
	must(t, os.RemoveAll(w.Path("src")))
	must(t, os.Symlink("../repo-other", w.Path("src")))
	for _, path := range []string{path, "../repo-other/file"} {
		if content, err := w.Read(path); err == nil {
			t.Errorf("%s: read %q", path, content.Bytes())
		}
	}
}

func TestRead(t *testing.T) {
	w, _ := linked(t)
	must(t, os.Chmod(w.Path("src/deep/a.go"), 0o750))
	for path, want := range map[string]*Content{
		"src/deep/a.go":       {[]byte("inside"), 0o750},
		"out":                 {[]byte("../repo-other"), fs.ModeSymlink | fs.ModePerm},
		"missing":             nil,
		"src/deep/a.go/below": nil,
	} {
		if got, err := w.Read(path); err != nil || !got.Same(want) || got != nil && got.Mode != want.Mode {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
	if _, err := w.Read("src"); !errors.Is(err, ErrFolder) {
		t.Errorf("a folder: got %v", err)
	}
	must(t, os.Truncate(w.Path("src/deep/a.go"), MaxFileBytes+1))
	if _, err := w.Read("src/deep/a.go"); !fault.Is(err, fault.TooLarge) {
		t.Errorf("a large file: got %v", err)
	}
}

func TestNoFileAnEmptyFileAndALinkAllDiffer(t *testing.T) {
	var none *Content
	empty, link := &Content{}, &Content{Mode: fs.ModeSymlink}
	if none.Same(empty) || empty.Same(link) || !empty.Same(&Content{Mode: 0o755}) {
		t.Error("Same should compare kind and bytes, and not permissions")
	}
	if none.Hash() != "" || !strings.HasPrefix(empty.Hash(), "sha256:e3b0c442") {
		t.Errorf("the hashes are %q and %q", none.Hash(), empty.Hash())
	}
}

func TestWithinAndIsOwnCompareWholeNames(t *testing.T) {
	for path, want := range map[string]bool{".orchestration/x": true, ".orchestration-old/x": false, "src/.orchestration/x": false} {
		if Within("/repo/.orchestration", "/repo/"+path) != want || IsOwn(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}

func TestExplainGivesANextStep(t *testing.T) {
	for errno, next := range map[syscall.Errno]string{syscall.EACCES: "access", syscall.EROFS: "access", syscall.ENOSPC: "disk space"} {
		err := Explain("a.go", &fs.PathError{Op: "open", Path: "/private/a.go", Err: errno})
		if err.Error() != "a.go: "+errno.Error() || !errors.Is(err, errno) || !strings.Contains(fault.From(err).Next, next) {
			t.Errorf("%v: got %+v", errno, fault.From(err))
		}
	}
}
