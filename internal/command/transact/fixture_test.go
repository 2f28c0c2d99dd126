//go:build unix

package transact

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/command/sandbox"
	"remit/internal/workspace"
)

func TestMain(m *testing.M) {
	home, err := os.MkdirTemp("", "remit-test-")
	if err != nil {
		panic(err)
	}
	os.Clearenv()
	for name, value := range map[string]string{
		"HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin", "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "a", "GIT_AUTHOR_EMAIL": "a@example.com", "GIT_COMMITTER_NAME": "a", "GIT_COMMITTER_EMAIL": "a@example.com",
	} {
		os.Setenv(name, value)
	}
	(&fixture{base: home}).must(project)
	code := m.Run()
	os.RemoveAll(home)
	os.Exit(code)
}

// project has the branches main, side, which merges cleanly into it, and clash,
// which does not.
const project = `git init -q -b main --template= project; cd project; mkdir dir .git/hooks .git/info
	seq 20 > both; echo a > a; echo b > b; echo c > dir/c; echo kept > kept.log
	printf 'build/\n*.log\n*.db\n.env\n' > .gitignore; git add -f .; git commit -qm start
	git switch -qc side; sed s/^2$/side/ both > t; mv t both; echo s > s; git rm -q b; git add .; git commit -qm side
	git switch -qc clash main; sed s/^19$/clash/ both > t; mv t both; echo k > k; git add .; git commit -qm clash
	git switch -q main; sed s/^19$/main/ both > t; mv t both; git commit -qam main`

type fixture struct {
	*testing.T
	base string
	site Site
}

// newFixture copies the project, and runs setup in it. The workspace is where
// setup ends.
func newFixture(t *testing.T, mode Mode, setup string) *fixture {
	t.Helper()
	f := &fixture{T: t, base: t.TempDir()}
	root := f.must(`cp -R "$HOME/project" .; cd project; { :; ` + setup + "\n} >/dev/null 2>&1; pwd")
	w, err := workspace.At(strings.TrimSpace(root))
	if err != nil {
		t.Fatal(err)
	}
	f.site = Site{Workspace: w, Mode: mode, Guarded: func(p string) bool { return filepath.Base(p) == ".env" }, Writable: []string{f.base + "/remote"}}
	f.base = w.Root
	return f
}

func (f *fixture) must(script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = f.base
	out, err := cmd.CombinedOutput()
	if err != nil {
		panic(script + ": " + err.Error() + "\n" + string(out))
	}
	return string(out)
}

func (f *fixture) begin(script string) *Tx {
	f.Helper()
	tx, err := f.site.Begin(f.Context(), sandbox.Command{Args: sandbox.Shell(script)})
	if errors.Is(err, ErrNoSandbox) {
		f.Skip(err)
	} else if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(tx.Close)
	return tx
}

// commit lands a transaction as the gate would if it allowed everything.
func (f *fixture) commit(tx *Tx) error {
	return tx.Commit(f.Context(), func() error {
		return tx.view.Land(slices.DeleteFunc(slices.Clone(tx.changes), func(c sandbox.Entry) bool {
			return !slices.ContainsFunc(tx.Files, func(file File) bool { return file.Path == tx.name(c) })
		}))
	})
}

// run runs a script in the fixture's mode, and lets all of it land.
func (f *fixture) run(script string) Outcome {
	f.Helper()
	if f.site.Mode != Off {
		tx := f.begin(script)
		if err := f.commit(tx); err != nil || tx.ExitCode != 0 {
			f.Fatalf("%v\n%s", err, tx.Output)
		}
		return tx.Outcome
	}
	taken, err := f.site.Snapshot(f.Context())
	if err != nil {
		f.Fatal(err)
	}
	// As a hook does, which compares in another process.
	var stored Snapshot
	if data, err := json.Marshal(taken); err != nil || json.Unmarshal(data, &stored) != nil {
		f.Fatal("the snapshot does not survive JSON")
	}
	command := sandbox.Command{Args: sandbox.Shell(script)}
	if result, err := f.site.Run(f.Context(), command); err != nil || result.ExitCode != 0 {
		f.Fatalf("%v\n%s", err, result.Output)
	}
	outcome, err := f.site.Compare(f.Context(), &stored, command.Args)
	if err != nil {
		f.Fatal(err)
	}
	return outcome
}

func describe(o Outcome) string {
	var parts []string
	add := func(kind string, files []File, paths ...string) {
		for _, f := range files {
			paths = append(paths, f.Path)
		}
		if slices.Sort(paths); len(paths) > 0 {
			parts = append(parts, kind+" "+strings.Join(slices.Compact(paths), " "))
		}
	}
	add("own", o.Files)
	add("from-commits", o.FromCommits)
	add("unseen", o.Unseen)
	add("git", o.Git)
	add("ignored-user-file", nil, o.IgnoredUserFiles...)
	return strings.Join(parts, "; ")
}
