//go:build e2e && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// onSmallDisk returns a governed repository on a file system of 2 MiB. Mounting
// one takes a namespace, so the test runs again in a new process; in the first,
// the result is nil.
func onSmallDisk(t *testing.T) *remittest.Repo {
	remittest.Binary(t)
	if os.Getenv("REMIT_TEST_MOUNTS") == "" {
		cmd := exec.CommandContext(t.Context(), "unshare", "--user", "--map-root-user", "--mount", os.Args[0], "-test.run", "^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "REMIT_TEST_MOUNTS=1")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return nil
	}
	source := stressRepo(t)
	r := source.In("../small")
	if err := os.Mkdir(r.Dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mount("tmpfs", r.Dir, "tmpfs", 0, "size=2m"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(r.Dir, syscall.MNT_DETACH) })
	source.Git("clone", "-q", ".", r.Dir)
	return r
}

// TestStressFullDisk frees a full disk a page at a time, so that a write runs
// out of room at each of its steps in turn.
func TestStressFullDisk(t *testing.T) {
	r := onSmallDisk(t)
	if r == nil {
		return
	}
	c := r.Connect("--intent", "A")
	c.OK("write_to_file", remittest.Args{"path": "src/a.txt", "content": "first\n"})
	content, accepted, refused := "first\n", 1, 0
	for round := range 40 {
		_ = os.WriteFile(r.Path(".git/filler"), make([]byte, 2<<20), 0o644) // as much as fits
		filler, _ := os.Stat(r.Path(".git/filler"))
		if err := os.Truncate(r.Path(".git/filler"), max(0, filler.Size()-int64(round%14)*4096)); err != nil {
			t.Fatal(err)
		}
		next := strings.Repeat(fmt.Sprintf("round %d\n", round), 600)
		if res := c.Call("write_to_file", remittest.Args{"path": "src/a.txt", "content": next}); res.Error == nil {
			content = next
			accepted++
		} else {
			refused++
			if !strings.Contains(res.Text, "no space left") || !strings.Contains(res.Error.Next, "disk space") {
				t.Fatalf("the refusal does not name the cause: %s", res.Text)
			}
		}
		if got := c.OK("read_file", remittest.Args{"path": "src/a.txt"}).Get("content"); got != content {
			t.Fatalf("in round %d the file holds %.20q, and should hold %.20q", round, got, content)
		}
	}
	os.Remove(r.Path(".git/filler"))
	r.Remit("trace", "verify").OK()
	shared := strings.Count(r.Remit("trace", "log", "--shared", "--json").OK(), "\n")
	if recorded := len(r.Records(trace.WriteEnd)); recorded != accepted || shared != accepted || refused == 0 || accepted == 1 {
		t.Errorf("%d accepted, %d refused, %d recorded, %d under trace/", accepted, refused, recorded, shared)
	}
	if litter := r.Run("find", ".", "-name", ".remit-*").OK(); litter != "" {
		t.Errorf("temporary files are left: %s", litter)
	}
}

func TestStressReadOnlyCheckout(t *testing.T) {
	r := onSmallDisk(t)
	if r == nil {
		return
	}
	first := r.Connect("--intent", "A")
	first.OK("write_to_file", remittest.Args{"path": "src/a.txt", "content": "two\n"})
	first.Close()
	if err := syscall.Mount("", r.Dir, "", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""); err != nil {
		t.Fatal(err)
	}
	c := r.Connect("--intent", "A")
	for _, tool := range []string{"list_intents", "list_files", "workspace_status", "conformance_check"} {
		c.OK(tool, nil)
	}
	c.OK("read_file", remittest.Args{"path": "src/a.txt"})
	if res := c.Refused(fault.Forbidden, "write_to_file", remittest.Args{"path": "src/a.txt", "content": "three\n"}); !strings.Contains(res.Text, "read-only file system") {
		t.Errorf("the refusal does not name the cause: %s", res.Text)
	}
	for _, command := range []string{"trace verify", "trace log", "intent list", "intent show A", "blame src/a.txt"} {
		r.Remit(strings.Fields(command)...).OK()
	}
}
