package main

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/internal/workspace"
	"remit/trace"
)

func TestProcessesLoseNoUpdateAndNoRecord(t *testing.T) {
	t.Parallel()
	const processes, each = 4, 25
	r := shop(t, nil)
	var group sync.WaitGroup
	for p := range processes {
		c := r.Connect("--intent", "AUTH")
		group.Go(func() {
			for i := 0; i < each; {
				read, err := c.Try("read_file", atPath("shared.txt"))
				res := read
				if err == nil {
					res, err = c.Try("write_to_file", writing("shared.txt", read.Get("content")+fmt.Sprintf("%d-%d\n", p, i)))
				}
				switch {
				case err != nil || res.Error != nil && res.Error.Code != fault.StaleFile:
					t.Errorf("%v %s", err, res.Text)
					return
				case res.Error == nil:
					i++
				}
			}
		})
	}
	group.Wait()
	mustEqual(t, "the lines", strings.Count(r.Read("shared.txt"), "\n"), 1+processes*each)
	mustEqual(t, "the records", len(r.Records(trace.WriteEnd)), processes*each)
	r.Remit("trace", "verify").OK()
}

// TestKillAtAnyMoment kills a server that is writing and moving files as fast as
// it can. The sleep only picks the moment: every one must pass.
func TestKillAtAnyMoment(t *testing.T) {
	t.Parallel()
	r := shop(t, remittest.Files{"src/auth/left/m.txt": "m\n"})
	random := rand.New(rand.NewPCG(1, 2))
	version := func(n int) string { return strings.Repeat(fmt.Sprintf("version %d\n", n), 2000) }
	r.Write("src/auth/a.txt", version(0))
	var acknowledged []string
	n := 0
	for range 40 {
		c := r.Connect("--intent", "AUTH")
		c.OK("read_file", atPath("src/auth/a.txt"))
		from, to := "src/auth/left/m.txt", "src/auth/right/m.txt"
		if !r.Exists(from) {
			from, to = to, from
		}
		previous := r.Read("src/auth/a.txt")
		for first := true; ; first = false {
			n++
			res, err := c.Try("write_to_file", writing("src/auth/a.txt", version(n)))
			if err == nil {
				previous, acknowledged = version(n), append(acknowledged, res.Get("trace_id"))
				mustEqual(t, "the refusal", res.Error, nil)
				res, err = c.Try("move_file", remittest.Args{"from": from, "to": to})
			}
			if err != nil {
				break
			}
			mustEqual(t, "the refusal", res.Error, nil)
			acknowledged, from, to = append(acknowledged, res.Get("trace_id")), to, from
			if first {
				time.AfterFunc(time.Duration(random.IntN(12_000))*time.Microsecond, func() { _ = c.Process.Process.Kill() })
			}
		}
		c.Close()
		if now := r.Read("src/auth/a.txt"); now != previous && now != version(n) {
			t.Fatalf("the file is neither old nor new: %.40q", now)
		}

		r.Remit("trace", "verify").OK()
		recorded := map[string]string{}
		for _, record := range r.Records(trace.WriteEnd) {
			for _, file := range record.Metadata.Files {
				if last, seen := recorded[file.Path]; seen && file.From == "" {
					mustEqual(t, "what a record replaced", file.BeforeHash, last)
				}
				recorded[file.Path] = file.AfterHash
			}
		}
		for path, hash := range recorded {
			present := ""
			if r.Exists(path) {
				present = workspace.Hash([]byte(r.Read(path)))
			}
			mustEqual(t, path, present, hash)
		}
		mustEqual(t, "the moved file is in one place", r.Exists(from) != r.Exists(to), true)
	}
	shared := r.Remit("trace", "log", "--shared", "--json").OK()
	mustContain(t, shared, acknowledged...)
	mustEqual(t, "the records under trace/", strings.Count(shared, "\n"), len(r.Records(trace.WriteEnd)))
	must(t, filepath.WalkDir(r.Dir, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".tmp") {
			return fmt.Errorf("%s: %w", path, os.ErrExist)
		}
		return err
	}))
}
