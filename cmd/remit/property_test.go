package main

import (
	"flag"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"remit/internal/testing/remittest"
	"remit/trace"
)

func init() {
	_ = flag.Set("rapid.seed", "20260101") // the flag exists, and the command line can still override it
}

// TestNoCallsChangeAByteOutsideTheScope throws file-tool calls, with paths made
// of links, dots and odd spellings, at an intent that owns src/auth/** but for
// its keys.
func TestNoCallsChangeAByteOutsideTheScope(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{"src/auth/keys/k.txt": "one\n", "src/auth/sub/a.txt": "one\n", "src/pay/a.txt": "one\n", ".orchestration/config.yaml": "autonomy: autonomous\n"})
	base := filepath.Dir(r.Dir)
	r.Write(base+"/outside/a.txt", "one\n")
	links := map[string]string{"out": base + "/outside", "up": "..", "topay": "../pay", "file": "../pay/a.txt", "nowhere": "../../../outside/new.txt", "loop": "loop", "tokeys": "keys"}
	c := r.Connect("--intent", "AUTH")
	c.Select("AUTH")

	outside := func() map[string]string {
		files := map[string]string{}
		must(t, filepath.WalkDir(base, func(path string, entry fs.DirEntry, err error) error {
			rel := strings.TrimPrefix(path, r.Dir+"/")
			switch {
			case rel == ".git/remit" || rel == trace.SharedDir:
				return fs.SkipDir
			case err != nil || entry.IsDir() || rel == "shared.txt" || rel == trace.LedgerFile || rel == trace.MapFile:
			case !strings.HasPrefix(rel, "src/auth/") || strings.HasPrefix(rel, "src/auth/keys/"):
				data, _ := os.ReadFile(path)
				info, _ := entry.Info()
				files[rel] = info.Mode().String() + string(data)
			}
			return nil
		}))
		return files
	}
	before := outside()

	names := rapid.SampledFrom([]string{"..", ".", "", "a.txt", "a.txt", "b.txt", "sub", "keys", "k.txt", "pay", "auth", ".git", "out", "up", "topay", "file", "nowhere", "loop", "tokeys"})
	paths := rapid.Custom(func(t *rapid.T) string {
		start := rapid.SampledFrom([]string{"src/auth/", "src/auth/", "src/auth/", r.Dir + "/src/auth/", "", "src/", `src\auth\`}).Draw(t, "start")
		return start + strings.Join(rapid.SliceOfN(names, 1, 3).Draw(t, "names"), "/")
	})
	rapid.Check(t, func(rt *rapid.T) {
		for name, target := range links {
			_ = os.Symlink(target, r.Path("src/auth/"+name)) // it may still be there
		}
		for range 8 {
			path := paths.Draw(rt, "path")
			c.Call("read_file", atPath(path))
			switch rapid.IntRange(0, 3).Draw(rt, "tool") {
			case 0:
				c.Call("write_to_file", writing(path, "one more\n"))
			case 1:
				c.Call("edit_file", editing(path, "one", "one 1"))
			case 2:
				c.Call("delete_file", atPath(path))
			case 3:
				c.Call("move_file", remittest.Args{"from": path, "to": paths.Draw(rt, "to")})
			}
		}
		if after := outside(); !maps.Equal(before, after) {
			rt.Fatalf("something outside the scope changed")
		}
	})
	if changes := len(r.Records(trace.WriteEnd)); changes < 50 {
		t.Errorf("only %d calls changed anything, so little was tested", changes)
	}
}
