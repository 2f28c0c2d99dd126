//go:build linux || darwin

package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func mixedFolder(t *testing.T) string {
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	err := errors.Join(
		os.WriteFile(in("text"), []byte("hello"), 0o640), os.WriteFile(in("empty"), nil, 0o600),
		os.Mkdir(in("sub"), 0o755), os.Chmod(in("sub"), 0o755|fs.ModeSticky|fs.ModeSetgid),
		os.Symlink("text", in("link")), syscall.Mkfifo(in("pipe"), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestListAgreesWithPackageOS(t *testing.T) {
	dir := mixedFolder(t)
	for i := range 1100 { // enough for several reads of the folder, and for several threads
		if err := os.Link(filepath.Join(dir, "text"), filepath.Join(dir, fmt.Sprint("a-rather-long-name-", i))); err != nil {
			t.Fatal(err)
		}
	}
	got, err := List(dir)
	want, _ := os.ReadDir(dir)
	if err != nil || len(got) != len(want) {
		t.Fatalf("%d entries, want %d: %v", len(got), len(want), err)
	}
	for i, e := range got {
		if info, _ := want[i].Info(); e.Name != info.Name() || e.Mode != info.Mode() || e.Size != info.Size() {
			t.Errorf("got %+v, want %v", e, fs.FormatFileInfo(info))
		}
	}
	if _, err := List(filepath.Join(dir, "absent")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing folder gives %v", err)
	}
}

func TestReadSmallReadsOnlyRegularFilesThatFit(t *testing.T) {
	dir, err := os.Open(mixedFolder(t))
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	for name, want := range map[string]bool{"text": true, "empty": true, "sub": false, "link": false, "pipe": false, "absent": false} {
		if data, ok := ReadSmall(dir, name, make([]byte, 6)); ok != want || name == "text" && string(data) != "hello" {
			t.Errorf("%s: %q, %v", name, data, ok)
		}
	}
	if data, ok := ReadSmall(dir, "text", make([]byte, 4)); ok {
		t.Errorf("part of a file was read: %q", data)
	}
}

func TestAnEntrySettlesAfterATickOfItsClock(t *testing.T) {
	fine, coarse := Entry{Changed: 5e9 + 1}, Entry{Changed: 5e9}
	if fine.Settled(time.Unix(5, 1e6)) || !fine.Settled(time.Unix(6, 0)) || coarse.Settled(time.Unix(6, 0)) || !coarse.Settled(time.Unix(8, 0)) {
		t.Error("an entry settles at the wrong time")
	}
}
