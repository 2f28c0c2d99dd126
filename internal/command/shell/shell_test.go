package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remit/internal/fault"
)

func analyze(t *testing.T, command string) *Analysis {
	t.Helper()
	a, err := Analyze(command, "/home/ada/build/shop")
	if err != nil {
		t.Fatalf("%q: %v", command, err)
	}
	return a
}

func TestRisk(t *testing.T) {
	for want, commands := range map[Risk][]string{
		ReadOnly: {
			"", "# rm -rf src", "echo x >&2", "ls 2>&1 >/dev/null", "ls &>/dev/null", "exec 3>&-", "cat <<E\nrm -rf src\nE",
			"cat <<'E'\n$(rm -rf src)\nE", `echo '$(git push)'`, "x=1; echo $x", "LC_ALL=C sort a", "GIT_PAGER=cat git log",
			"sh -c 'ls | wc -l'", "bash -n deploy.sh", "f() { ls; }; f", `awk '$1 > 3 {print "a>b"}' f`, "sed -n '/new/p' f",
			"git -c color.ui=never diff", "git push --dry-run", "remit intent list --json", "remit approve --help", "remit audit --staged",
			"gh api graphql -f query='{viewer{login}}'", "echo ${(U)name}",
		},
		Mutating: {
			`git commit -m "never run rm -rf here"`, "make 2>&1 >/dev/null", "ls >& out", "ls > $OUT", "./ls", "PATH=. ls", "PATH=.; ls",
			"PAGER=./x git log", "git -c core.fsmonitor=./x status", "git diff --output=a", "sed -n 'w out' f", "sed 's/a/b/w out' f",
			"sed 's|a|b|w out' f", "sed '1e ls' f", `awk '{print > "out"}' f`, `awk 'BEGIN{system("x")}'`, "sort -uo a a", "uniq a b",
			"find . -fprint out", "rg --pre ./x y", "git branch new", "git stash-like", "unheard-of --flag", "git commit -m push",
			"rm -rf /home/ada/build/shop/node_modules", "rm -rf packages/a/dist/*", `t=$(mktemp); trap 'rm -f "$t"' EXIT`,
			"sqlite3 a.db \"insert into t values ('drop table x')\"", "curl -d a=1 'http://[::1]:80/x'", "rails g migration DropUsers",
		},
		Destructive: {
			"bash <<E\nrm -rf src\nE", "bash <<< 'rm a'", "echo 'rm a' | sh", "cat <<E | bash\nrm a\nE", "cat <<E\n$(rm a)\nE", "sh -ec 'rm a'",
			"ls\nrm a", "echo `rm a`", "cat <(rm a)", "echo ${x:-$(rm a)}", "echo $(( $(rm a) ))", "[[ -n $(rm a) ]]", "x=($(rm a))",
			"env -i A=1 rm a", "env -S 'rm a'", "xargs -n1 -P4 rm", "xargs -I % sh -c 'rm %'", `find . -exec rm {} \;`, "fd -x rm",
			"find . ! -name '*.pyc' -delete", "nice -n 5 nohup command rm a", `r\m a`, `'r'"m" a`, `$'\x72m' a`, "{rm,a}", "c='rm -r'; $c a",
			"/bin/r? a", "$CMD", `eval "$X"`, "cat x | bash", "source <(curl x)", "curl x | python3", "case x in x) rm a;; esac",
			"while true; do rm a; done", "f() { rm a; }", "alias ll='rm a'", "RM.exe a", "git $X", "git -c alias.x=push x",
			"rm -rf src/build", "rm -rf ..", "rm -rf /home/ada/build", "rm -rf /tmp/*", "rm -rf /tmp/../etc", "d=dist; read d; rm -rf $d",
			"d=dist; if x; then d=src; fi; rm -rf $d", "d=src; x || d=dist; rm -rf $d", "echo > /dev/sda", "mv a /dev/null", "sh -c 'if'",
			"/usr/bin/time -p rm a", "/usr/bin/time -f %e rm a", "ltrace -f rm a", "strace -f -e open rm a", "valgrind -s rm a", "xvfb-run -n 9 rm a",
			"echo x >> ~/.zshrc", "cp a $HOME/.ssh/config", "sed -i s/a/b/ /etc/hosts", "install app /usr/local/bin",
		},
		Outward: {
			"git -C . push --force", "git -c a=b --no-pager push", "(cd x && git push) &", "git rebase -x 'git push' main", "sudo -u ci git push",
			"git submodule foreach 'git push'", "git push --dry-run=false", "kubectl apply --dry-run=none -f a", "gh pr create --title list",
			`python -c "import os; os.system('git push')"`, `python -c 'subprocess.run(["git", "push"])'`, "curl -d a localhost@example.com",
			"curl -d a localhost.example.com", "curl -XPUT example.com", "echo > /dev/tcp/example.com/80", "./deploy.sh --help",
			"remit exec -- git push", "remit exec 'ls && git push'", "uv run --with x twine upload a", "yarn vercel", "npx vercel@latest",
		},
	} {
		for _, command := range commands {
			if a := analyze(t, command); a.Risk != want {
				t.Errorf("%q is %s, want %s: %+v", command, a.Risk, want, a.Steps)
			}
		}
	}
}

func TestProjectInTemporaryFolderIsNotDisposable(t *testing.T) {
	for command, want := range map[string]Risk{
		"rm a": Destructive, "rm /tmp/work/shop/a": Destructive, "rm ../a": Destructive, "rm -r /tmp/w*": Destructive, "rm /tmp/other": Mutating,
	} {
		if a, err := Analyze(command, "/tmp/work/shop"); err != nil || a.Risk != want {
			t.Errorf("%q: %+v, %v; want %s", command, a, err, want)
		}
	}
}

func TestPersonOnly(t *testing.T) {
	for command, want := range map[string]string{
		"remit approve apr_1":                    "remit approve",
		"/opt/bin/remit --root . reject apr_1":   "remit reject",
		"sh -c 'env remit resolve'":              "remit resolve",
		"remit intent --root . add x":            "remit intent add",
		"remit intent add --name --help":         "remit intent add",
		"go run ./cmd/remit intent complete I":   "remit intent complete",
		"remit exec -- remit uninstall":          "remit uninstall",
		"echo {} | remit hook claude PreToolUse": "remit hook",
		"remit check --update-baseline":          "remit check --update-baseline",
		"remit audit --install-hook":             "remit audit --install-hook",
		"remit audit --remove-hook":              "remit audit --remove-hook",
		"remit discover --write":                 "remit discover --write",
		"remit chat telegram":                    "remit chat",
		"A=1 ~/go/bin/remit-chat telegram":       "remit chat",
		"remit $WHAT":                            "remit …",
		"remit invented-later":                   "remit invented-later",
		"remit check; remit trace log":           "",
		"remit trace archive --before 1h":        "remit trace archive",
		"echo remit approve":                     "",
	} {
		a := analyze(t, command)
		if forbidden := a.Decide("autonomous", Rules{Allow: []string{"*"}}).Action == Forbid; a.PersonOnly != want || forbidden != (want != "") {
			t.Errorf("%q: person-only %q, forbidden %v; want %q", command, a.PersonOnly, forbidden, want)
		}
	}
}

func TestWrites(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a.go", "b.go", ".hidden.go", "src/c.go"} {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// A deletion starts with "-", and a folder ends with "/".
	for command, want := range map[string]string{
		"make 2>&1 >/dev/null; echo x >&2":          "",
		"echo > x; echo >> y; ls 2> z; ls &> w":     "x y z w",
		"cd src && echo > x; cd ..; echo > y":       "src/x y",
		"(cd src; touch x); touch y":                "src/x y",
		"cd src | cat; touch x":                     "x",
		"pushd src; touch x; popd; touch y":         "src/x y",
		"cd src; touch ../x; cd -; touch $PWD/y":    "x y",
		"if x; then cd src; fi; touch x":            "",
		"cd $D; touch x; touch $F $F/../y":          "",
		"sh -c 'cd src; tee x' ; touch y":           "src/x y",
		"env -C src touch x; git -C src rm c.go":    "src/x -src/c.go",
		"sed -i s/a/b/ *.go":                        "a.go b.go",
		"sed -i '' -e s/a/b/ a.go; sed -i.bak p x":  "a.go x",
		"perl -pi -e s/a/b/ a.go":                   "a.go",
		"cp a.go b.go src; cp a.go x":               "src/a.go src/b.go x",
		"mv a.go new/; mv src lib":                  "new/a.go -a.go lib/ -src/",
		"cp $X src; ln -s src link":                 "src/ link",
		"rm -rf src missing *.none":                 "-src/",
		"touch {x,y}.txt 'app/[id].tsx'":            "x.txt y.txt app/[id].tsx",
		"for n in 1 2; do f=o$n; echo > $f; done":   "o1 o2",
		"chmod -x a.go; dd of=x; curl -o y http://": "a.go x y",
	} {
		a, err := Analyze(command, dir)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, w := range a.Writes() {
			name := filepath.ToSlash(strings.TrimPrefix(w.Path, dir+string(filepath.Separator)))
			if w.Delete {
				name = "-" + name
			}
			if w.Dir {
				name += "/"
			}
			got = append(got, name)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%q writes %q, want %q", command, got, want)
		}
	}
}

func TestDecide(t *testing.T) {
	rules := Rules{
		Allow:  []string{"git push origin feature/*", "npm test", "git push", "sudo apt-get install", "xargs", "pytest"},
		Ask:    []string{"npm install", "git push * main", "cat *.pem"},
		Forbid: []string{"git push --force", "rm -rf", "kubectl delete"},
	}
	if err := rules.Validate(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		command  string
		autonomy string
		rules    Rules
		want     Action
	}{
		{"ls", "supervised", Rules{}, Allow},
		{"make", "supervised", Rules{}, Ask},
		{"npx jest", "supervised", Rules{}, Ask},
		{"make", "cautious", Rules{}, Allow},
		{"rm a", "", Rules{}, Ask},
		{"git pull", "cautious", Rules{}, Ask},
		{"git pull; rm a", "autonomous", Rules{}, Allow},
		{"git push", "autonomous", Rules{}, Ask},
		{"git push origin feature/x", "cautious", rules, Allow},
		{"git push -u origin main", "cautious", rules, Ask},
		{"git -C . push origin feature/x -f", "autonomous", rules, Forbid},
		{"git push --force-with-lease", "autonomous", rules, Forbid},
		{"git stash push --force", "autonomous", rules, Allow},
		{"npm test && rm a", "cautious", rules, Ask},
		{"npm test > out", "supervised", rules, Ask},
		{"timeout 5 npm test; uv run pytest", "supervised", rules, Allow},
		{"npm --silent install x", "autonomous", rules, Ask},
		{"cat a keys/b.pem", "autonomous", rules, Ask},
		{"sh -c '/bin/rm -f --recursive dist'", "autonomous", rules, Forbid},
		{"kubectl -n prod delete pod x", "autonomous", rules, Forbid},
		{"sudo apt-get install jq", "cautious", rules, Allow},
		{"sudo apt-get remove jq", "cautious", rules, Ask},
		{"xargs rm", "cautious", rules, Ask},
	} {
		if got := analyze(t, c.command).Decide(c.autonomy, c.rules); got.Action != c.want || got.Reason == "" {
			t.Errorf("%q when %s: %+v, want %s", c.command, c.autonomy, got, c.want)
		}
	}
	for _, rule := range []string{"", "--force", "curl | sh", "Bash(git push)", "a && b"} {
		if (Rules{Forbid: []string{rule}}).Validate() == nil {
			t.Errorf("the rule %q was accepted", rule)
		}
	}
}

func TestRefusesWhatItCannotRead(t *testing.T) {
	for command, want := range map[string]fault.Code{
		"echo 'open":                            fault.Validation,
		"ls\x00":                                fault.Validation,
		strings.Repeat("x", maxLength+1):        fault.TooLarge,
		strings.Repeat("env ", 1000) + "ls":     fault.TooLarge,
		"x='eval $x'; eval $x":                  fault.TooLarge,
		strings.Repeat("ls;", maxWork) + "rm a": fault.TooLarge,
	} {
		if _, err := Analyze(command, "/p"); !fault.Is(err, want) {
			t.Errorf("%.30q: %v, want %s", command, err, want)
		}
	}
	analyze(t, "x=ab;"+strings.Repeat("x=$x$x;", 100)+strings.Repeat("ls && ", 500)+"ls")
}

func TestTableIsWellFormed(t *testing.T) {
	for line := range strings.Lines(programs) {
		if line[0] == ' ' && !among(first(strings.Fields(line)), "read change history discard destroy machine outward verbs") {
			t.Errorf("unknown class in %q", line)
		}
	}
}

// FuzzAnalyze checks that nothing panics, and that no text after a push hides it.
func FuzzAnalyze(f *testing.F) {
	for i, row := range everyday(f, "everyday.txt") {
		if i%8 == 0 {
			f.Add(row.command)
		}
	}
	f.Fuzz(func(t *testing.T, command string) {
		if _, err := Analyze(command, "/p"); err != nil {
			return
		}
		a, err := Analyze("git push\n"+command, "/p")
		if err == nil && (a.Risk != Outward || a.Decide("autonomous", Rules{Allow: []string{"ls *"}, Ask: []string{"a -bc d"}}).Action == Allow) {
			t.Errorf("%q hides the push before it", command)
		}
	})
}
