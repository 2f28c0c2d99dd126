package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// fixture is a small machine: a workspace, a home folder and a neighbouring folder.
type fixture struct {
	*testing.T
	base string
	box  Box
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	f := &fixture{T: t, base: t.TempDir()}
	f.box = Box{Root: filepath.Join(f.base, "a, b:c"), State: filepath.Join(f.base, "a, b:c/.state")}
	f.sh(`mkdir -p "a, b:c" home next; echo n > next/file; cd "a, b:c"; mkdir -p .state dir/sub
		echo secret > .state/key; echo a > a; echo b > dir/b; echo c > dir/sub/c; ln -s a link`)
	if err := Probe(t.Context(), f.box); errors.Is(err, ErrUnavailable) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	return f
}

// sh runs a script outside the sandbox.
func (f *fixture) sh(script string) string {
	f.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = f.base, f.env()
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (f *fixture) env() []string {
	return []string{"PATH=/usr/bin:/bin", "HOME=" + f.base + "/home", "BASE=" + f.base, "ROOT=" + f.box.Root}
}

func (f *fixture) run(script string) (*View, Result) {
	f.Helper()
	v, err := Open(f.box)
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() {
		if err := v.Close(); err != nil {
			f.Error(err)
		}
	})
	result, err := v.Run(f.Context(), Command{Args: Shell(script), Env: f.env()})
	if err != nil {
		f.Fatal(err)
	}
	return v, result
}

func (f *fixture) changes(v *View) ([]Entry, string) {
	f.Helper()
	changes, err := v.Changes()
	if err != nil {
		f.Fatal(err)
	}
	var words []string
	for _, c := range changes {
		mark := "~"
		switch {
		case c.Stale:
			mark = "!"
		case c.Touched:
			mark = "="
		case c.Old == nil:
			mark = "+"
		case c.New == nil:
			mark = "-"
		}
		words = append(words, mark+strings.TrimPrefix(c.Path, f.box.Root+"/"))
	}
	return changes, strings.Join(words, " ")
}

const listing = `find . -path ./.state -prune -o -printf '%p %y %m %l\n' | sort; find . -path ./.state -prune -o -type f -readable -print | sort | xargs cat`

func TestChangesAreListedAndLand(t *testing.T) {
	for script, want := range map[string]string{
		"cat a dir/b":                    "",
		"echo x > a; echo y > new":       "~a +new",
		"touch a":                        "=a",
		"chmod +x a":                     "~a",
		"chmod 700 dir":                  "~dir",
		"rm a":                           "-a",
		"mv a z":                         "-a +z",
		"ln a hard":                      "=a +hard",
		"ln -sf dir link":                "~link",
		"rm -r dir":                      "-dir/b -dir/sub/c -dir/sub -dir",
		"rm -r dir; mkdir -p dir/sub":    "-dir/sub/c -dir/b",
		"rm -r dir; ln -s $HOME dir":     "-dir/b -dir/sub/c -dir/sub -dir +dir",
		"rm link; mkdir link; : >link/x": "-link +link +link/x",
		"mkdir d; : >d/x; chmod 555 d":   "+d +d/x",
		"mv dir/sub moved":               "-dir/sub/c -dir/sub +moved +moved/c",
	} {
		t.Run(script, func(t *testing.T) {
			f := newFixture(t)
			t.Cleanup(func() { f.sh("chmod -R u+rwx .") })
			before := f.sh(`cd "$ROOT";` + listing)
			v, result := f.run("{ " + script + "; } >/dev/null && " + listing)
			if after := f.sh(`cd "$ROOT";` + listing); result.ExitCode != 0 || after != before {
				t.Fatalf("got %+v, and the workspace is\n%s", result, after)
			}
			changes, got := f.changes(v)
			if got != want {
				t.Errorf("changes are %q, want %q", got, want)
			}
			if err := v.Land(changes); err != nil {
				t.Fatal(err)
			}
			if landed := f.sh(`cd "$ROOT";` + listing); landed != result.Output {
				t.Errorf("landed\n%s\nbut the view had\n%s", landed, result.Output)
			}
		})
	}
}

func TestAnExistingFolderCanBeRenamed(t *testing.T) {
	f := newFixture(t)
	f.sh(`cd "$ROOT"; git init -q; git add dir`)
	// Unlike mv, git calls rename and nothing else.
	v, got := f.run("git mv dir moved && cat moved/b moved/sub/c && ls")
	if len(got.Hints) == 1 && strings.HasPrefix(got.Hints[0], "EXDEV") && !canAssist() {
		t.Skip("renames cannot be watched here, and the error was explained")
	}
	if got.Output != "b\nc\na\nlink\nmoved\n" {
		t.Fatalf("got %+v", got)
	}
	if _, got := f.changes(v); got != "~.git/index -dir/b -dir/sub/c -dir/sub -dir +moved +moved/b +moved/sub +moved/sub/c" {
		t.Errorf("changes are %q", got)
	}
}

// canAssist is false under a seccomp filter, which may already hold the only listener allowed.
func canAssist() bool {
	status, _ := os.ReadFile("/proc/self/status")
	arch, _ := renameCalls()
	return arch != 0 && strings.Contains(string(status), "Seccomp:\t0")
}

func TestAFileOfAnotherGroupIsExplained(t *testing.T) {
	f := newFixture(t)
	groups, _ := os.Getgroups()
	groups = slices.DeleteFunc(groups, func(g int) bool { return g == os.Getegid() })
	if mapsEveryone() || len(groups) == 0 || os.Chown(f.box.Root+"/a", -1, groups[0]) != nil {
		t.Skip("this takes an ordinary user with a second group")
	}
	if _, got := f.run("echo x > a"); len(got.Hints) != 1 || !strings.HasPrefix(got.Hints[0], "EOVERFLOW") {
		t.Errorf("got %+v", got)
	}
	f.sh(fmt.Sprintf(`chgrp %d "$ROOT"`, groups[0]))
	if err := Probe(t.Context(), f.box); !errors.Is(err, ErrUnavailable) {
		t.Errorf("a whole workspace of another group: got %v", err)
	}
}

func TestAnotherWritersChangeIsStale(t *testing.T) {
	f := newFixture(t)
	v, _ := f.run("echo mine > a; echo mine > new; echo mine > dir/b; rm -r dir/sub")
	f.sh(`cd "$ROOT"; echo theirs > a; echo theirs > new; echo theirs > dir/sub/late; touch -d 2001-01-01 a`)
	if _, got := f.changes(v); got != "!a ~dir/b -dir/sub/c !dir/sub/late -dir/sub !new" {
		t.Errorf("changes are %q", got)
	}
}

func TestOnlyTempCachesAndConfiguredPathsAreWritable(t *testing.T) {
	f := newFixture(t)
	f.sh("mkdir shared temp")
	f.box.Writable, f.box.Temp = []string{f.base + "/shared", f.box.Root + "/dir"}, f.base+"/temp"
	_, got := f.run(`for p in $BASE/next/file ~/.profile ~/.cache/x $BASE/shared/x /tmp/x dir/b /dev/null; do echo w > $p && echo "ok $p"; done`)
	want := fmt.Sprintf("ok %[1]s/home/.cache/x\nok %[1]s/shared/x\nok /tmp/x\nok dir/b\nok /dev/null\n", f.base)
	if !strings.HasSuffix(got.Output, want) || strings.Count(got.Output, "Read-only") != 2 || len(got.Hints) != 1 {
		t.Errorf("got %+v", got)
	}
	if got := f.sh(`cat next/file home/.cache/x shared/x temp/x "$ROOT/dir/b"`); got != "n\nw\nw\nw\nb\n" {
		t.Errorf("the machine has %q", got)
	}
}

func TestHiddenPathsStayHidden(t *testing.T) {
	f := newFixture(t)
	f.sh("mkdir home/.mozilla; echo secret > home/.mozilla/cookies")
	f.box.Hidden = []string{f.base + "/next/file", f.base + "/later"}
	v, got := f.run(`umount .state; umount -l "$ROOT"; mount -o remount,rw,bind "$BASE"
		unshare -Urm sh -c 'umount .state; cat .state/key'
		cat ~/.mozilla/cookies .state/key "$BASE/next/file"; echo x > .state/key; echo x > "$BASE/later/x"; echo x > "$BASE/next/new"`)
	if strings.Contains(got.Output, "secret") || slices.Contains(strings.Split(got.Output, "\n"), "n") {
		t.Errorf("the program saw %q", got.Output)
	}
	if _, changes := f.changes(v); changes != "" {
		t.Errorf("changes are %q", changes)
	}
	if got := f.sh(`cat "$ROOT/.state/key"; ls later next`); got != "secret\nlater:\n\nnext:\nfile\n" {
		t.Errorf("the machine has %q", got)
	}
}

func TestSocketsAreClosedUnlessConfigured(t *testing.T) {
	f := newFixture(t)
	listener, err := net.Listen("unix", f.base+"/s")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if _, got := f.run(`test -S $BASE/s`); got.ExitCode != 1 {
		t.Errorf("the socket is in reach: %+v", got)
	}
	f.box.Writable = []string{f.base + "/s"}
	if _, got := f.run(`test -S $BASE/s`); got.ExitCode != 0 {
		t.Errorf("the configured socket is out of reach: %+v", got)
	}
}

func TestNetworkCanBeTurnedOff(t *testing.T) {
	f := newFixture(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	script := fmt.Sprintf("echo > /dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	if _, got := f.run(script); got.ExitCode != 0 {
		t.Errorf("with the network: %+v", got)
	}
	f.box.NoNetwork = true
	if _, got := f.run(script); !strings.Contains(got.Output, "refused") {
		t.Errorf("without it, loopback should be up and empty: %+v", got)
	}
}

func TestNoProcessIsLeft(t *testing.T) {
	const script = `setsid flock "$HOME/.cache/lock" sh -c ': > "$HOME/.cache/held"; sleep 600' & until test -e "$HOME/.cache/held"; do sleep 0.01; done`
	t.Run("in a view", func(t *testing.T) {
		f := newFixture(t)
		f.run(script)
		f.sh("flock -n home/.cache/lock true")
	})
	t.Run("unconfined", func(t *testing.T) {
		f := &fixture{T: t, base: t.TempDir()}
		f.sh("mkdir -p home/.cache")
		if _, err := Run(t.Context(), Command{Args: Shell(script), Env: f.env()}); err != nil {
			t.Fatal(err)
		}
		f.sh("flock -n home/.cache/lock true")
	})
}

func TestGuardProtectsOnlyWhatItNames(t *testing.T) {
	f := newFixture(t)
	stdin, feed := io.Pipe()
	guard := Guard{ReadOnly: []string{f.box.Root}, Writable: []string{f.box.Root + "/dir"}}
	p, err := guard.Start(t.Context(), Command{
		Args: Shell(`read w; for p in a dir/b ../next/file; do echo $w > $p; done`), Dir: f.box.Root, Stdin: stdin,
	})
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(feed, "w")
	if _, err := p.Wait(); err != nil {
		t.Fatal(err)
	}
	if got := f.sh(`cat "$ROOT/a" "$ROOT/dir/b" next/file`); got != "a\nw\nw\n" {
		t.Errorf("the machine has %q", got)
	}
}

// Root's namespaces differ from everyone else's, so root runs the tests twice.
func TestAsAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 || !mapsEveryone() {
		t.Skip("the other tests have run as one")
	}
	cmd := exec.Command("/proc/self/exe")
	cmd.Dir, cmd.Env = "/", []string{"PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 4242, Gid: 4242, Groups: []uint32{4243}}}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

func FuzzBoundPaths(f *testing.F) {
	f.Add("Num RefCount Protocol Flags Type St Inode Path\n0: 2 0 10000 1 01 7 /run/a b\n0: 2 0 0 1 01 8 @x\n")
	f.Fuzz(func(t *testing.T, table string) {
		for _, path := range boundPaths(table) {
			if !filepath.IsAbs(path) || !strings.Contains(table, path) {
				t.Errorf("%q is not a path in %q", path, table)
			}
		}
	})
}

func TestAFolderThatCannotBeMadeNeedsNoHiding(t *testing.T) {
	f := newFixture(t)
	f.box.State, f.box.Hidden = f.base+"/next/file/state", []string{f.base + "/next/file/private"}
	if _, got := f.run("cat a"); got.Output != "a\n" {
		t.Errorf("got %+v", got)
	}
}
