//go:build unix

package transact

import (
	"errors"
	"os"
	"strings"
	"testing"

	"remit/internal/command/sandbox"
	"remit/internal/fault"
)

const (
	linked = "git worktree add -q -b linked ../linked; cd ../linked"
	cloned = "git clone -q --bare . ../remote; git clone -q ../remote ../clone; cd ../clone"
	ahead  = cloned + "; echo up > a; git commit -qam up; git push -q; git clone -q ../remote ../late; git reset -q --hard HEAD~; git -C ../late commit -q --allow-empty -m more; echo new > ../late/n; git -C ../late add n; git -C ../late commit -qm n; git -C ../late push -q"
)

// Each row has the same outcome with and without the sandbox. The script then, if
// given, must succeed after the command's changes are applied.
var rows = []struct{ setup, script, want, then string }{
	{"", "git status; git log; git diff; touch a", "", ""},
	{"", "mkdir build; echo x > build/x; echo x > new.log", "", "test -f build/x -a -f new.log"},
	{"mkdir build; echo x > build/x", "rm -r build", "", "test ! -e build"},
	{"", "echo x > kept.log", "own kept.log", ""},
	{"", "echo x > .env", "own .env", ""},
	{"", "mkdir -p build/node_modules/p; echo x > build/node_modules/p/.env", "", ""},
	{"echo x > dev.db", "echo y > dev.db", "ignored-user-file dev.db", ""},
	{"", "echo new >> .gitignore; echo x > new", "own .gitignore new", ""},
	{"", "mkdir .pytest_cache; echo '*' > .pytest_cache/.gitignore; echo x > .pytest_cache/x", "", "test -f .pytest_cache/x"},
	{"", "mkdir mine; echo '*' > mine/.gitignore; echo x > mine/x", "own mine/.gitignore mine/x", ""},
	{"", "echo x > ':(x) *'", "own :(x) *", ""},
	{"", "chmod 700 dir", "unseen dir", ""},
	{"rm -rf .git; mkdir .orchestration", "mkdir build; echo x > build/x; echo x > a", "own a", "test -f build/x"},

	{"echo x > a", "git commit -qam x", "", `test "$(git show HEAD:a)" = x; git diff --quiet HEAD; git fsck`},
	{"", "echo x > a; git commit -qam x", "own a", "git diff --quiet HEAD"},
	{linked, "echo x > a; git commit -qam x", "own a", `git diff --quiet HEAD; test "$(git -C ../project show linked:a)" = x`},
	{linked, "git merge -q side -m m", "from-commits b both s", "git diff --quiet HEAD"},
	{"rm -rf .git; git init -q", "git add .; git commit -qm first", "", "git diff --quiet HEAD"},
	{"git config core.autocrlf true; printf 'x\\r\\n' > a", "git commit -qam x", "", ""},
	{"git config filter.up.clean 'tr a-z A-Z'; echo 'a filter=up' > .gitattributes; echo x > a", "git commit -qam x", "", ""},
	{"echo x > a; git diff > ../p; git checkout a", "git apply --cached $PWD/../p; git commit -qm x", "unseen a", ""},
	{"echo x > a; git add a; echo a > a", "git commit -qm x", "unseen a", ""},
	{"", "git rm -q --cached a; git commit -qm x", "unseen a", ""},
	{"", "git update-index --chmod=+x a; git commit -qm x", "unseen a", ""},
	{"", "git switch -qc n; echo x > a; git commit -qam x; git switch -q main", "unseen a", ""},
	{"", "echo x > a; git stash -q", "unseen a", ""},
	{"", "git mv dir moved", "own dir/c moved/c", "test ! -e dir"},
	{"", "git checkout -q side -- s", "own s", ""},
	{"", "git revert --no-edit HEAD", "own both", ""},
	{"", "git tag -am v v1; git branch x/y; git branch -qD clash; git notes add -m n", "", "git rev-parse v1 x/y; ! git rev-parse -q --verify clash"},
	{"git branch x/y", "git branch -qD x/y; git branch x", "", "git rev-parse x"},
	{"git config branch.side.description d", "git branch -m side renamed", "", "git config branch.renamed.description"},
	{"", "git gc -q", "", "git fsck; git rev-parse side"},

	{"", "git switch -q side", "from-commits b both s", `git diff --quiet side; test "$(git branch --show-current)" = side`},
	{"", "git switch -q side; echo x >> s; echo x > a; sed -i.log 5d both", "own a both s; from-commits b", ""},
	{"", "git switch -q side; chmod +x both", "own both; from-commits b s", ""},
	{"", "git merge -q side -m m", "from-commits b both s", "git diff --quiet HEAD"},
	{"", "git merge -q --squash side", "from-commits b both s", ""},
	{"", "git merge -q --no-commit side; echo x >> both; git commit -qam m", "own both; from-commits b s", ""},
	{"", "git merge -q --no-commit side; sort -r -o both both", "own both; from-commits b s", ""},
	{"git mv both renamed; git commit -qm r", "git merge -q side -m m", "from-commits b renamed s", ""},
	{"", "! git merge -q clash", "from-commits both k", "test -f .git/MERGE_HEAD"},
	{"git merge clash || true", "git merge --abort", "from-commits both k", "git diff --quiet HEAD"},
	{"git merge clash || true; seq 3 > both", "git commit -qam m", "", "git rev-parse HEAD^2"},
	{"git switch side; echo t > s; git commit -am t", "git rebase -q main", "from-commits both", "git diff --quiet HEAD; git merge-base --is-ancestor main HEAD"},
	{"git switch clash", "! git rebase -q main", "from-commits both", "test -d .git/rebase-merge"},
	{"git switch clash; git rebase main || true", "git rebase --abort", "from-commits both", "test ! -e .git/rebase-merge"},
	{"git switch clash; git rebase main || true; seq 3 > both", "git add both; git rebase --continue", "", "test ! -e .git/rebase-merge"},
	{"", "git cherry-pick side", "from-commits b both s", ""},
	{"echo x > a; echo u > u", "git stash -qu", "from-commits a u", "git stash pop; test -f u"},
	{"echo x > a; echo u > u; git stash -u", "git stash pop -q", "from-commits a u", `test -z "$(git stash list)"`},
	{"git switch side; sed s/^9$/nine/ both > t; mv t both; git stash; git switch main", "git stash apply -q", "from-commits both", ""},
	{"echo x > a", "git stash -q; rm b", "own b; from-commits a", ""},
	{ahead, "git pull -q", "from-commits a n", "git diff --quiet origin/main"},
	{ahead, "git fetch -q", "", "git show origin/main:n"},
	{ahead + "; echo mine > b; git commit -am mine", "git pull -q --rebase", "from-commits a n", ""},
	{cloned, "git switch -q side", "from-commits b both s", "git config branch.side.merge"},
	{cloned, "git switch -qc n; git push -qu origin n", "", "git config branch.n.remote; git -C ../remote rev-parse n"},

	{"", "echo x > .git/hooks/pre-commit", "git .git/hooks/pre-commit", ""},
	{"", "git config core.pager x", "git .git/config", ""},
	{"", "git config branch.main.remote ext::x", "git .git/config", ""},
	{"", "git config branch.main.mergeOptions -sx", "git .git/config", ""},
	{linked, "echo a >> $(git rev-parse --git-common-dir)/info/exclude", "git .git/info/exclude", ""},
}

func TestOutcomes(t *testing.T) {
	for _, row := range rows {
		for _, mode := range []Mode{Auto, Off} {
			t.Run(string(mode)+"/"+row.script, func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, mode, row.setup)
				if got := describe(f.run(row.script)); got != row.want {
					t.Errorf("got %q, want %q", got, row.want)
				}
				f.must(row.then + "\n" + `test -z "$(find .. -name '*.lock')"`)
			})
		}
	}
}

func TestNothingLandsUnlessApplySucceeds(t *testing.T) {
	f := newFixture(t, Auto, "")
	const state = "git status --porcelain --ignored; git for-each-ref; cat a"
	before := f.must(state)
	refusal := errors.New("refused")
	tx := f.begin("echo x > a; echo x > x.log; git commit -qam x; git switch -q side")
	if err := tx.Commit(t.Context(), func() error { return refusal }); !errors.Is(err, refusal) {
		t.Fatal(err)
	}
	if after := f.must(state); after != before {
		t.Errorf("got\n%swant\n%s", after, before)
	}
}

func TestOthersWorkIsNeverOverwritten(t *testing.T) {
	for _, c := range []struct{ script, meanwhile, stale string }{
		{"echo mine > a", "echo theirs > a", "a"},
		{"echo mine > a", "rm a", "a"},
		{"echo mine > a", "echo theirs > b; echo theirs > new", ""},
		{"echo mine > new", "echo theirs > new", "new"},
		{"git switch -q side", "echo theirs > both", "both"},
		{"git commit -q --allow-empty -m mine", "git commit -q --allow-empty -m theirs", ".git/refs/heads/main"},
		{"git commit -q --allow-empty -m mine", "git switch -qc other", ".git/HEAD"},
		{"echo x > a; git add a", "echo y > b; git add b", ".git/index"},
		{"echo x > a; git add a", "touch b; git update-index --refresh", ""},
		{"echo x > a; git add a", "touch .git/index.lock", ".git/index.lock"},
	} {
		t.Run(c.script+" against "+c.meanwhile, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, Auto, "")
			tx := f.begin(c.script)
			f.must(c.meanwhile)
			err := f.commit(tx)
			if c.stale == "" && err != nil || c.stale != "" && (!fault.Is(err, fault.StaleFile) || !strings.Contains(err.Error(), " "+c.stale)) {
				t.Errorf("got %v, want %q to be stale", err, c.stale)
			}
		})
	}
}

func TestACommandsOwnOutputIsNotAnIgnoredUserFile(t *testing.T) {
	f := newFixture(t, Auto, "")
	f.run("echo 1 > test.log")
	if got := describe(f.run("echo 2 > test.log")); got != "" {
		t.Errorf("got %q", got)
	}
	f.must("echo someone > test.log")
	if got := describe(f.run("echo 3 > test.log")); got != "ignored-user-file test.log" {
		t.Errorf("got %q", got)
	}
}

func TestOutputStopsBeingOutputOnceTracked(t *testing.T) {
	f := newFixture(t, Off, "mkdir build")
	f.run("echo 1 > build/a")
	f.must("echo 2 > build/b; git add -f build/b; rm build/b")
	if got := describe(f.run("echo 3 > build/b; echo 3 > build/c")); got != "own build/b" {
		t.Errorf("got %q", got)
	}
}

func TestInheritedGitSettingsStay(t *testing.T) {
	f := newFixture(t, Off, "")
	env := append(os.Environ(), "GIT_CONFIG_PARAMETERS='user.name=given'")
	got, err := f.site.Run(t.Context(), sandbox.Command{Args: sandbox.Shell("git config user.name; git config gc.auto"), Env: env})
	if err != nil || got.Output != "given\n0\n" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCheckKeepsOnlyOutput(t *testing.T) {
	f := newFixture(t, Required, "echo old > dev.db")
	got, err := f.site.Check(t.Context(), sandbox.Command{Args: sandbox.Shell("for f in a dev.db .env x.log; do echo x > $f; done; git commit -qam x")})
	if fault.Is(err, fault.Forbidden) {
		t.Skip(err)
	}
	if described := describe(Outcome{Files: got.Discarded}); err != nil || described != "own .env a dev.db" {
		t.Errorf("got %q, %v", described, err)
	}
	if got := f.must("git status --porcelain --ignored; git log -1 --format=%s; cat dev.db"); got != "!! dev.db\n!! x.log\nmain\nold\n" {
		t.Errorf("the workspace has %q", got)
	}
}

func TestOnlyTheSandboxCanTurnTheNetworkOff(t *testing.T) {
	f := newFixture(t, Off, "")
	f.site.NoNetwork = true
	_, err := f.site.Check(t.Context(), sandbox.Command{Args: sandbox.Shell("touch ran")})
	if _, notRun := os.Stat(f.base + "/ran"); !fault.Is(err, fault.Forbidden) || notRun == nil {
		t.Errorf("got %v, and the command's file gives %v", err, notRun)
	}
}
