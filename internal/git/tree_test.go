package git

import (
	"fmt"
	"strings"
	"testing"

	"remit/internal/testing/gittest"
)

func TestList(t *testing.T) {
	runner := Runner{Repo: newRepo(t, "mkdir -p d/e; echo 1 >'d/a b'; echo 22 >d/e/run; chmod +x d/e/run; ln -s d link; git init -q sub; (cd sub; commit); commit")}
	describe := func(entries []TreeEntry, err error) string {
		var lines []string
		for _, e := range gittest.Must(entries, err) {
			if e.IsBlob() {
				lines = append(lines, fmt.Sprint(e.Path, " ", e.Mode.FileMode(), " ", e.Size))
			} else {
				lines = append(lines, e.Path)
			}
		}
		return strings.Join(lines, ", ")
	}
	ctx := t.Context()
	for _, c := range []struct{ got, want string }{
		{describe(runner.List(ctx, "HEAD")), "d/a b -rw-r--r-- 0, d/e/run -rwxr-xr-x 0, link Lrwxrwxrwx 0, sub"},
		{describe(runner.ListWithSizes(ctx, "HEAD")), "d/a b -rw-r--r-- 2, d/e/run -rwxr-xr-x 3, link Lrwxrwxrwx 1, sub"},
		{describe(runner.ListFolder(ctx, "HEAD", "d")), "d/a b -rw-r--r-- 0, d/e"},
		{describe(runner.ListFolder(ctx, "HEAD", "absent")), ""},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func describeDiff(differences []Difference, err error) string {
	var lines []string
	for _, d := range gittest.Must(differences, err) {
		line := fmt.Sprintf("%s %s>%s", d.Path, d.Before.Mode, d.After.Mode)
		if d.From != d.Path {
			line += " from " + d.From
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

func TestDiff(t *testing.T) {
	for name, c := range map[string]struct{ script, want, withRenames string }{
		"nothing":         {"", "", ""},
		"edited":          {"echo 0 >>a", "a 100644>100644", "a 100644>100644"},
		"made executable": {"chmod +x a", "a 100644>100755", "a 100644>100755"},
		"made a link":     {"ln -sf b a", "a 100644>120000", "a 100644>120000"},
		"renamed":         {"mv a 'b c'; echo 0 >>'b c'; touch z", "a 100644>, b c >100644, z >100644", "b c 100644>100644 from a, z >100644"},
	} {
		t.Run(name, func(t *testing.T) {
			runner := Runner{Repo: newRepo(t, "seq 20 >a; commit\n"+c.script+"\ncommit; touch HEAD")}
			if got := describeDiff(runner.Diff(t.Context(), "HEAD~", "HEAD")); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if got := describeDiff(runner.DiffWithRenames(t.Context(), "HEAD~", "HEAD")); got != c.withRenames {
				t.Errorf("with renames: %q, want %q", got, c.withRenames)
			}
		})
	}
}

func TestDiffSeesASubmoduleThatGitIsToldToIgnore(t *testing.T) {
	r := newRepo(t, `git init -q sub; (cd sub; commit one); printf '[submodule "sub"]\npath = sub\nignore = all\n' >.gitmodules; commit
		(cd sub; commit two); git update-index sub; git commit -q --allow-empty -m bump`)
	if got := gittest.Must(Runner{Repo: r}.Diff(t.Context(), "HEAD~", "HEAD")); len(got) != 1 || !got[0].HasSubmodule() {
		t.Errorf("got %+v", got)
	}
}

func TestEmptyTreeInBothHashFormats(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		r := newRepo(t, "rm -rf .git; git init -q --object-format="+format+"; touch a; commit")
		head := r.Head().Revision
		if got := describeDiff(Runner{Repo: r}.Diff(t.Context(), EmptyTree(head), head)); got != "a >100644" {
			t.Errorf("%s: %q", format, got)
		}
	}
}

func TestReplacedListsEveryLostVersion(t *testing.T) {
	r := newRepo(t, "mkdir d; echo 1 >d/a; echo 1 >other; commit; echo 2 >d/a; echo 2 >other; commit; rm d/a; touch d/new; commit")
	if got := describeDiff(Runner{Repo: r}.Replaced(t.Context(), []string{"HEAD"}, "d")); got != "d/a 100644>, d/a 100644>100644" {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add([]byte(":100644 100644 " + id + " " + id + " R90\x00from\x00to\x00:000000 100644 0 " + id + " A\x00new\x00"))
	f.Add([]byte(":1 2 3 4 R\x00only"))
	f.Add([]byte("100644 blob " + id + " 3\tpath\x00"))
	f.Fuzz(func(t *testing.T, out []byte) {
		differences, _ := parseDiff(out, nil)
		for _, d := range differences {
			if d.Path == "" || d.From == "" {
				t.Errorf("a difference without a path from %q", out)
			}
		}
		entries, _ := parseTree(out, nil)
		for _, e := range entries {
			if e.Path == "" || !e.Exists() {
				t.Errorf("an entry without a path or an id from %q", out)
			}
		}
	})
}
