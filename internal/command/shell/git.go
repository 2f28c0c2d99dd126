package shell

import (
	"path"
	"slices"
	"strings"
)

// gitCommand returns git's arguments from its subcommand on.
func gitCommand(args []string) parsed {
	return leading(args, "-C -c --git-dir --work-tree --namespace --config-env")
}

func (w *walker) git(args []string) (v verdict) {
	p := gitCommand(args)
	w.subshell(func() {
		for _, dir := range p.values("-C") {
			w.dir = w.absolute(dir)
		}
		name := first(p.operands)
		v = w.gitSubcommand(name, spelledOut("git-"+name, from(p.operands, 1)))
		if o := options(from(p.operands, 1), ""); among(name, "checkout restore") && o.has("--ours --theirs") && !o.has("--pathspec-from-file") {
			v.sides = w.namedOutright(o.operands)
		}
	})
	for _, setting := range p.values("-c --config-env") {
		key, value, _ := strings.Cut(setting, "=")
		setting := w.gitSetting(key, value)
		if v = v.or(setting); setting.risk >= Destructive {
			v.sides = nil // the step is destructive whichever files it takes
		}
	}
	if p.has("--exec-path") {
		v = v.or(changes("runs git's commands from another folder"))
	}
	return v
}

// gitSetting judges a setting that is given to one run of git.
func (w *walker) gitSetting(key, value string) verdict {
	switch key = strings.ToLower(key); {
	case strings.HasPrefix(key, "alias."):
		return unreadable()
	case expiresHistory(key, value):
		return destroys("discards the means to recover commits")
	case strings.HasPrefix(key, "color.") || among(key, "core.quotepath safe.directory") || key == "core.pager" && value == "cat":
		return reads()
	case oneOf("core.pager|pager.*|*.editor|core.sshcommand|core.fsmonitor|diff.external", key) && known(value):
		w.subshell(func() { w.script(value) })
	}
	return changes("changes a setting that can start a program")
}

// expiresHistory reports whether a setting tells git when to drop unreachable commits. Many commands collect garbage
// of their own accord, so it matters whichever command it is given to.
func expiresHistory(key, value string) bool {
	return oneOf("gc.*expire*", strings.ToLower(key)) && !among(value, "never false")
}

func (w *walker) gitSubcommand(name string, args []string) verdict {
	// options.txt has every option of these commands that takes a value, so -h cannot be one.
	if first(args) == "--help" || among(name, "branch checkout clean push reset restore rm switch tag") && options(args, "").has("-h --help") {
		return verdict{reason: "only prints help"}
	}
	switch name {
	case "":
		return reads()
	case "restore":
		if p := options(args, "-s --source"); !p.has("-S --staged") || p.has("-W --worktree") {
			w.restore(p.operands)
		}
	case "checkout", "switch":
		if i := slices.Index(args, "--"); i >= 0 && name == "checkout" {
			w.restore(args[i+1:])
		}
		return checkout(name, args)
	case "mv":
		return w.transfer("mv", args)
	case "rm":
		if p := options(args, ""); !p.has("--cached -n --dry-run") {
			if p.has("--pathspec-from-file") {
				p.operands = append(p.operands, unknown)
			}
			return w.remove(p.operands...).or(changes("changes the index"))
		}
	case "config":
		return gitConfig(options(args, "-f --file --type --default"))
	case "rebase":
		for _, code := range options(args, "-x --exec -s -X --onto").values("-x --exec") {
			w.script(code)
		}
	case "bisect":
		if first(args) == "run" {
			w.call(args[1:])
		}
	case "submodule":
		if i := slices.Index(args, "foreach"); i >= 0 {
			w.dir = unknown
			w.shellOrCommand(leading(args[i+1:], "").operands)
		}
	}
	if !known(name) {
		return unreadable()
	}
	v, _ := lookUp(append([]string{"git", name}, args...))
	if v.risk == ReadOnly {
		return v.or(w.write(options(args, "--output").values("--output")...))
	}
	return v
}

// restore notes the files that git is told by name to overwrite.
func (w *walker) restore(files []string) {
	for _, file := range w.namedOutright(files) {
		w.result.targets = append(w.result.targets, target{path: file})
	}
}

// checkout tells apart the three jobs of git checkout: naming a new branch,
// moving to another commit, and overwriting files.
func checkout(name string, args []string) verdict {
	p := options(args, "-b -B -c -C --create --force-create --orphan")
	isPath := func(arg string) bool {
		extension := strings.TrimPrefix(path.Ext(arg), ".")
		return arg == "." || strings.HasSuffix(arg, "/") || strings.Contains(arg, "*") || len(extension) > 1 && strings.Trim(extension, "0123456789") != ""
	}
	paths := name == "checkout" && (slices.Contains(args, "--") || len(p.operands) > 1 || p.has("-p --patch --ours --theirs --pathspec-from-file") || slices.ContainsFunc(p.operands, isPath))
	switch {
	case paths || p.has("-f --force --discard-changes"):
		return verdict{risk: Destructive, reason: "discards uncommitted changes", history: true}
	case p.has("-B -C --force-create"):
		return verdict{risk: Destructive, reason: "may overwrite a branch", history: true}
	case p.has("-b -c --create") && (len(p.operands) == 0 || p.operands[0] == "HEAD"):
		return changes("starts a branch at the current commit")
	}
	return verdict{risk: Mutating, reason: "brings content from existing commits", history: true}
}

func gitConfig(p parsed) verdict {
	switch {
	case p.has("--get --get-all --get-regexp --get-urlmatch -l --list") || among(first(p.operands), "get list"),
		len(p.operands) == 1 && strings.Contains(p.operands[0], ".") && !p.has("--unset --unset-all --remove-section -e --edit"):
		return reads()
	case len(p.operands) > 1 && expiresHistory(p.operands[len(p.operands)-2], last(p.operands)):
		return destroys("discards the means to recover commits")
	case p.has("--global --system"):
		return destroys("changes git's settings for every repository")
	}
	return changes("changes git's settings")
}
