package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestOptionsAreReadAsProgramsReadThem(t *testing.T) {
	wantRisks(t, map[Risk][]string{
		ReadOnly: {
			"git push --dry", "git push --help", "git reset --hard -h", "git restore --help", "kubectl delete pod x --help", "git prune -n",
			"docker volume rm -h",
		},
		Mutating: {
			"aws s3 sync a s3://b --dryrun", "aws s3 rm s3://b --recursive --dryrun", "rclone sync a remote:b -n", "git tag -a v1 -m -l",
			"git reset --sof HEAD~", "git gc --prune=never", "git -c gc.pruneExpire=never gc", "sed --in-pl s/a/b/ f", "sort --out=f f",
			"git commit -m --help", "git fetch --prune",
		},
		Destructive: {
			"git -c gc.pruneExpire=now gc", "git -c gc.reflogExpire=now commit", "git config gc.pruneExpire now", "git gc --pru=now",
			"GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=gc.pruneExpire GIT_CONFIG_VALUE_0=now git gc", "git -c core.pager='rm a' log",
			"git branch --del --forc x", "tar --remove-f -cf a.tar src", "timeout --sig KILL 5 rm a", "env --un X rm a", "rm -r src --help",
			"shutdown -h", "shutdown now -h", "killall node --help", "rsync -a --delete --exclude-from -n a/ b/",
		},
		Outward: {
			"git push -o -n", "git push -n --no-dry-run", "git push origin -- --dry-run", "gh pr create --title --dry-run", "ssh host reboot --help",
			"kubectl apply -f --dry-run", "kubectl exec p -- x --help", "npm publish --dry-run --no-dry-run", "npm publish --dry-run false",
			"rclone sync a remote:b --exclude -n", "wget --post-d a=1 example.com", "npm publish --dryrun", "cdk deploy --dry-run",
			"npm owner rm ada shop --dry-run",
		},
	})
}

func TestRulesCatchAbbreviations(t *testing.T) {
	rules := Rules{Forbid: []string{"git reset --hard", "git push --mirror", "rm -r"}}
	for _, command := range []string{"git -C . reset --har", "git push --mir", "rm --recur dist"} {
		if got := analyze(t, command).Decide("autonomous", rules); got.Action != Forbid {
			t.Errorf("%q: %+v, want it forbidden", command, got)
		}
	}
}

// TestRiskAgreesWithGit runs each command in a repository with uncommitted work. It must be destructive exactly when
// git loses that work.
func TestRiskAgreesWithGit(t *testing.T) {
	home := t.TempDir()
	run := func(dir, script string) error {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", script)
		cmd.Dir = dir
		cmd.Env = []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		return cmd.Run()
	}
	dir := filepath.Join(t.TempDir(), "repo")
	const create = "git init -q repo && cd repo && echo old > a.txt && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a"
	if err := run(filepath.Dir(dir), create); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{
		"git clean -fd -e -n", "git clean -fen", "git clean -fne x", "git clean --forc --excl --dry-run", "git clean -f --dry", "git clean -f -- -n b.txt",
		"git clean -fn --no-dry-run", "git clean -f --no-dry-run -n", "git clean -fdxqqqn", "git clean -f -h", "git reset --har", "git reset --ha HEAD",
		"git reset --mix", "git restore --stag a.txt", "git restore --stag --work a.txt", "git restore -S --no-staged -W a.txt", "git restore -SW a.txt",
		"git restore -s HEAD -S a.txt", "git checkout --forc", "git checkout -qf", "git rm --cach a.txt", "git rm -f --dry a.txt",
		"git rm -f --cached --no-cached a.txt",
	} {
		if err := run(dir, "git reset -q --hard && echo new > a.txt && echo new > b.txt"); err != nil {
			t.Fatal(err)
		}
		_ = run(dir, command) // git exits with an error after printing help
		lost := run(dir, "grep -q new a.txt && grep -q new b.txt") != nil
		if risk := analyze(t, command).Risk; lost != (risk == Destructive) {
			t.Errorf("%q is %s; git lost work: %v", command, risk, lost)
		}
	}
}
