package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree makes a scratch folder, which is also HOME, and returns its real path. An
// entry is "folder/", "link -> target", "file" or "file = content". In a target,
// $TOP is the scratch folder.
func tree(t *testing.T, entries ...string) string {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Setenv("HOME", top)
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, entry := range entries {
		name, target, isLink := strings.Cut(entry, " -> ")
		name, content, _ := strings.Cut(name, " = ")
		path := top + "/" + name
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if isLink {
			must(t, os.Symlink(strings.ReplaceAll(target, "$TOP", top), path))
		} else if !strings.HasSuffix(name, "/") {
			must(t, os.WriteFile(path, []byte(content), 0o644))
		}
	}
	return top
}

func runGit(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %s: %v\n%s", args, err, out)
	}
}

func open(t *testing.T, dir string) *Workspace {
	t.Helper()
	w, err := At(dir)
	must(t, err)
	return w
}

func TestEachCheckoutHasItsOwnStateFolder(t *testing.T) {
	top := tree(t, "plain/", "repo/")
	runGit(t, top+"/repo", "init", "-q", "-b", "main")
	runGit(t, top+"/repo", "commit", "-qm", "start", "--allow-empty")
	runGit(t, top+"/repo", "worktree", "add", "-q", "../topic")
	for dir, want := range map[string]struct{ state, branch string }{
		"plain": {"/plain/.orchestration/state", ""},
		"repo":  {"/repo/.git/remit/main", "main"},
		"topic": {"/repo/.git/remit/worktrees/topic", "topic"},
	} {
		if w := open(t, "~/"+dir); w.StateDir != top+want.state || w.Head().Branch != want.branch {
			t.Errorf("%s: got %s on %q", dir, w.StateDir, w.Head().Branch)
		}
	}
}

func TestAroundFindsTheInnermostWorkspace(t *testing.T) {
	top := tree(t, "outer/.orchestration/", "outer/a/inner/.orchestration/", "outer/a/inner/src/", "link -> outer/a", "loose/file")
	for dir, want := range map[string]string{"outer/a": "outer", "link": "outer", "outer/a/inner/src": "outer/a/inner"} {
		if w, err := Around(top + "/" + dir); err != nil || w.Root != top+"/"+want {
			t.Errorf("%s: got %+v, %v", dir, w, err)
		}
	}
	for _, dir := range []string{"loose", "loose/file", "missing"} {
		if _, err := Around(top + "/" + dir); !fault.Is(err, fault.NoWorkspace) {
			t.Errorf("%s: got %v", dir, err)
		}
	}
}

func TestUnderFindsAndNamesWorkspaces(t *testing.T) {
	const o = "/.orchestration/"
	top := tree(t, o, "notes/", "elsewhere"+o, "elsewhere/src/", "code/linked -> ../elsewhere",
		"code/host/ann/shop"+o, "code/host/bob/shop"+o, "code/too/far/down/here"+o, "code/.hidden"+o, "code/node_modules/dep"+o)
	for roots, want := range map[string]string{
		"code":                    "ann/shop bob/shop elsewhere",
		"elsewhere/src":           "elsewhere",
		"elsewhere code/linked":   "elsewhere",
		"notes":                   "notes", // not the home folder, although that is a workspace too
		"elsewhere code/host/ann": "shop elsewhere",
	} {
		t.Chdir(top)
		all, err := Under(strings.Fields(roots))
		must(t, err)
		var names []string
		for _, w := range all {
			names = append(names, w.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", roots, got, want)
		}
	}
	if _, err := Under([]string{"missing"}); !fault.Is(err, fault.NoWorkspace) {
		t.Errorf("a missing root: got %v", err)
	}
}

func TestGoverned(t *testing.T) {
	for entry, want := range map[string]bool{
		"README.md": false, ".orchestration/agent_trace.jsonl": false, ".orchestration/state/head": false,
		".orchestration/": true, ".orchestration/active_intents.yaml": true, ".orchestration/config.yaml": true,
	} {
		if got := open(t, tree(t, entry)).Governed(); got != want {
			t.Errorf("with only %s: got %v", entry, got)
		}
	}
}

func TestFilesAreTheSameWithAndWithoutGit(t *testing.T) {
	top := tree(t, ".gitignore = # logs\r\n*.log\r\n!keep.log\n/build/\n", "a.log", "keep.log", "build/out", "link -> src",
		"src/.gitignore = local\n", "src/local", "src/build/main.go", "tools/local")
	want := []string{".gitignore", "keep.log", "link", "src/.gitignore", "src/build/main.go", "tools/local"}
	for _, name := range []string{"without git", "with git"} {
		if got, err := open(t, top).Files(t.Context()); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
		runGit(t, top, "init", "-q")
	}
}

func TestANewWorktreeDoesNotInheritTheStateOfItsName(t *testing.T) {
	top := tree(t, "repo/")
	runGit(t, top+"/repo", "init", "-q")
	runGit(t, top+"/repo", "commit", "-qm", "start", "--allow-empty")
	runGit(t, top+"/repo", "worktree", "add", "-q", "../topic")
	first := open(t, top+"/topic")
	must(t, os.MkdirAll(first.StateDir, 0o700))
	must(t, os.WriteFile(first.StateDir+"/ledger.jsonl", nil, 0o600))
	first.ClaimState()
	runGit(t, top+"/repo", "worktree", "move", "../topic", "../moved")
	if _, err := os.Stat(open(t, top+"/moved").StateDir + "/ledger.jsonl"); err != nil {
		t.Errorf("a worktree that was moved lost its state: %v", err)
	}
	runGit(t, top+"/repo", "worktree", "remove", "../moved")
	runGit(t, top+"/repo", "worktree", "add", "-q", "../topic")
	if _, err := os.Stat(open(t, top+"/topic").StateDir); !os.IsNotExist(err) {
		t.Errorf("the new worktree has state: %v", err)
	}
	if kept, _ := filepath.Glob(first.StateDir + "~*/ledger.jsonl"); len(kept) != 1 {
		t.Errorf("the old ledger was not set aside: %v", kept)
	}
}
