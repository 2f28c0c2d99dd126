package shell

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// call judges one command, and those that it starts.
func (w *walker) call(args []string) {
	outer := w.outer
	defer func() { w.depth--; w.outer = outer }()
	if !w.enter() || len(args) == 0 {
		return
	}
	written := args[0]
	index := len(w.result.Steps)
	text := display(strings.Join(args, " "))
	args = append([]string{program(written)}, args[1:]...)
	if w.outer == nil {
		w.outer = args
	}
	w.result.Steps = append(w.result.Steps, Step{Text: text, args: args, outer: w.outer})

	v := w.judge(written, append(args[:1:1], spelledOut(args[0], args[1:])...))
	if v.risk == ReadOnly && strings.Contains(written, "/") && !among(path.Dir(written), "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin") {
		v = changes("runs a program that may change files") // ./ls is not ls
	}
	if strings.Contains(written, "/") {
		v = v.or(w.runFile(written, false))
	}
	step := &w.result.Steps[index]
	step.Risk, step.Reason, step.History, step.wrapper = v.risk, v.reason, v.history, v.wrapper
	step.removes, step.sides = v.removes, v.sides
}

// program returns the name under which rules know a program.
func program(written string) string {
	name := strings.ToLower(written[strings.LastIndexAny(written, `/\`)+1:])
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	if strings.HasPrefix(name, "mkfs.") {
		return "mkfs"
	}
	if bare := strings.TrimRight(name, "0123456789."); among(bare, "python pip pypy ruby perl php") {
		return bare
	}
	return name
}

func (w *walker) judge(written string, args []string) verdict {
	name := args[0]
	if !known(name) || name != "[" && strings.ContainsAny(name, "*?[") {
		return unreadable()
	}
	switch name {
	case "remit":
		return w.remit(args[1:])
	case "remit-chat":
		return w.remit(append([]string{"chat"}, args[1:]...))
	}
	if len(args) == 2 && (among(args[1], "--version --help") || among(args[1], "-v -V -version") && among(name, versioned)) &&
		!strings.Contains(name, ".") && byName(name).risk == Mutating {
		return reads()
	}
	for _, judge := range []func(string, []string) (verdict, bool){w.builtin, w.wrapper, w.runner, w.interpreter, w.fileTool, w.network, w.database} {
		if v, ok := judge(name, args[1:]); ok {
			return v
		}
	}
	if name == "git" {
		return w.git(args[1:])
	}
	if v, ok := lookUp(args); ok {
		return v.or(w.container(name, args[1:]))
	}
	if w.functions[written] {
		return verdict{reason: "calls a function whose body is judged above", wrapper: true}
	}
	if !selectsTestsOrFiles(name) {
		w.afterDashes(args[1:])
	}
	return byVerbs(written, args[1:])
}

// versioned lists the programs to which a lone -v, -V or -version means "print the version".
const versioned = "node npm pnpm yarn bun deno python pip ruby php perl java javac mvn gradle rustc cargo gcc clang tsc docker git"

// builtin judges the shell builtins that change the working folder or variables.
func (w *walker) builtin(name string, args []string) (verdict, bool) {
	switch name {
	case "cd", "pushd":
		if name == "pushd" {
			w.pushed = append(w.pushed, w.dir)
		}
		previous := w.dir
		switch to := first(leading(args, "").operands); to {
		case "":
			w.dir = w.variable("HOME")
		case "-":
			w.dir = w.variable("OLDPWD")
		default:
			w.dir = w.absolute(to)
		}
		w.vars["OLDPWD"] = previous
	case "popd":
		w.dir = unknown
		if n := len(w.pushed); n > 0 {
			w.dir, w.pushed = w.pushed[n-1], w.pushed[:n-1]
		}
	case "read", "unset", "mapfile", "readarray", "getopts":
		for _, arg := range args {
			delete(w.vars, arg)
		}
	case "printf":
		delete(w.vars, leading(args, "-v").value("-v"))
	case "kill":
		return kill(args), true
	default:
		return verdict{}, false
	}
	return reads(), true
}

func kill(args []string) verdict {
	if among(first(args), "-0 -l -L") {
		return reads()
	}
	if among(first(args), "-s -n") {
		args = from(args, 2)
	} else if isFlag(first(args)) {
		args = args[1:]
	}
	if slices.ContainsFunc(args, func(pid string) bool { return !strings.HasPrefix(pid, "%") }) {
		return destroys("ends processes that the command did not start")
	}
	return changes("ends a process that the command started")
}

// byName judges a script, or a target of a task runner, by its name, which is all that parsing can tell about it.
func byName(name string) verdict {
	base := path.Base(name)
	words := nameWords(strings.TrimSuffix(base, path.Ext(base)))
	if !among(path.Ext(base), ".sh .bash .zsh .py .js .mjs .cjs .ts .rb .pl .php .ps1") {
		words = nameWords(base)
	}
	has := func(names string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return among(word, names) })
	}
	switch {
	case among(first(words), "test tests check lint validate verify") || has("dry local") || among(last(words), "test spec"):
	case has("deploy publish upload push promote rollout rollback ship"):
		return sends("is named like a deployment or a publication")
	case has("release") && !has("build assemble bundle compile test lint package install notes"):
		return sends("is named like a release")
	case has("drop destroy nuke wipe purge flush truncate teardown uninstall") || has("reset fresh") && has("db database ecto migrate data"):
		return destroys("is named like something that discards data")
	}
	return changes("runs a program that may change files")
}

// nameWords splits "db:dropAll" into db, drop and all.
func nameWords(name string) []string {
	var b strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(b.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// remit judges a call of remit itself. It lists what an agent may run, so any command added later is reserved for
// people by default.
func (w *walker) remit(args []string) verdict {
	global := leading(args, "--root")
	command, rest := first(global.operands), from(global.operands, 1)
	if command == "exec" {
		return w.shellOrCommand(leading(rest, "--root --intent --cwd --timeout --model --client").operands)
	}
	p := options(rest, "--root")
	if among(command, "intent task") {
		command = strings.TrimSpace(command + " " + first(p.operands))
	}
	writing := slices.IndexFunc(p.flags, func(f flag) bool {
		return slices.ContainsFunc([]string{"--update", "--write", "--install", "--uninstall", "--remove", "--stage", "--open", "--fix"}, func(prefix string) bool {
			return strings.HasPrefix(f.name, prefix) && f.name != "--staged"
		}) || !known(f.name)
	})
	switch {
	case len(rest) <= 2 && among(last(rest), "--help -h") && !isFlag(first(rest[:len(rest)-1])):
		return reads()
	case writing >= 0:
		command += " " + p.flags[writing].name
	case command == "trace" && slices.ContainsFunc(p.operands[:min(1, len(p.operands))], func(word string) bool { return word == "archive" || !known(word) }):
		command += " " + p.operands[0]
	case command == "check":
		return changes("runs the contracts' checks")
	case slices.Contains([]string{"", "help", "version", "completion", "doctor", "trace", "blame", "audit", "graph", "discover", "approvals",
		"intent", "intent list", "intent show", "task", "task list", "task status", "task ask", "task progress", "task check"}, command):
		return reads()
	}
	w.result.PersonOnly = display("remit " + command)
	return destroys("is for a person to run")
}
