package shell

import "testing"

func TestWhatOnlyDelivers(t *testing.T) {
	verify := []string{"go test -race ./...", "cd web && pnpm run test", "python -m pytest -q", "sh test.sh"}
	for line, want := range map[string]bool{
		"git add -A && git commit -m x && git push -u origin HEAD": true,
		"git fetch; git rebase origin/main":                        true,
		"git reset --soft HEAD~2; git branch -D old":               true,
		"go test ./pkg -run X 2>&1 | tail > /tmp/log":              true,
		"pnpm run test -- a; python -m pytest tests/a.py":          true,
		"sh test.sh -v; gh pr create --fill":                       true,
		"git reset --hard":                                         false,
		"git apply p.diff":                                         false,
		"go generate ./...":                                        false,
		"pnpm run format":                                          false,
		"python -m black .":                                        false,
		"sh other.sh":                                              false,
		"git commit -m x && make":                                  false,
	} {
		if got := analyze(t, line).OnlyDelivers(verify); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}

func TestOnlyTheDefaultBranchComesInUnasked(t *testing.T) {
	for line, want := range map[string]bool{
		"git fetch && git rebase origin/main":              true,
		"git add -A && git commit -m x && git rebase main": true,
		"git merge --no-edit main":                         true,
		"git pull --rebase origin main":                    true,
		"git rebase --continue":                            true,
		"git merge --abort":                                true,
		"git pull":                                         false,
		"git pull elsewhere main":                          false,
		"git rebase other":                                 false,
		"git rebase --onto other main":                     false,
		"git merge -s ours main":                           false,
		"git rebase main && git switch other":              false,
		"git rebase main && sh script":                     false,
	} {
		a := analyze(t, line)
		syncs := a.AllowSync([]string{"origin/main", "main"}, "feature")
		if unasked := a.Decide("cautious", Rules{}).Action == Allow; syncs != want || unasked != want {
			t.Errorf("%s: syncs %v, unasked %v", line, syncs, unasked)
		}
	}
}

func TestWhatOnlyAborts(t *testing.T) {
	for line, want := range map[string]bool{"git merge --abort && git status": true, "git status": false, "git merge --abort; make": false, "git -c a=b merge --abort": false} {
		if got := analyze(t, line).OnlyAborts(); got != want {
			t.Errorf("%s: %v", line, got)
		}
	}
}
