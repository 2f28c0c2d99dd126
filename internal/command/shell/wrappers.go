package shell

import (
	"slices"
	"strings"
)

// wrapper unwraps the programs whose job is to start another.
func (w *walker) wrapper(name string, args []string) (verdict, bool) {
	var valued string
	var skip int // how many operands belong to the wrapper itself
	switch name {
	case "nohup", "setsid", "builtin", "unbuffer", "caffeinate", "busybox", "chronic", "shx":
	case "exec":
		valued = "-a"
	case "nice", "ionice", "stdbuf":
		valued = "-n -c -i -o -e --adjustment"
	case "timeout", "gtimeout":
		valued, skip = "-s -k --signal --kill-after", 1
	case "taskset", "chrt":
		skip = 1
	case "command":
		if leading(args, "").has("-v -V") {
			return reads(), true
		}
	case "valgrind":
	case "xvfb-run":
		valued = "-e -f -n -p -s -w"
	case "time", "strace", "ltrace":
		// A flag that is wrongly thought to take a value would hide the command.
		p := leading(args, "-o -e -p -s --output")
		if name == "time" {
			p = leading(args, "-o -f --output --format")
		}
		w.call(p.operands)
		return wraps().or(w.write(p.values("-o --output")...)), true
	case "flock":
		p := leading(args, "-w -E --timeout")
		w.shellOrCommand(leading(from(p.operands, 1), "").operands)
		return changes("takes a lock file"), true
	case "watch":
		p := leading(args, "-n --interval")
		if p.has("-x --exec") || slices.Contains(p.operands, "-c") {
			return w.shellOrCommand(p.operands), true
		}
		return w.script(strings.Join(p.operands, " ")), true
	case "env", "cross-env":
		return w.env(args), true
	case "sudo", "doas", "pkexec":
		w.env(leading(args, "-u -g -C -D -h -p -R -T -U --user --group").operands)
		return destroys("acts as another user"), true
	case "su":
		w.subshell(func() { w.script(options(args, "-c --command").value("-c --command")) })
		return destroys("acts as another user"), true
	case "xargs", "parallel":
		return w.xargs(name, args), true
	case "find", "gfind":
		return w.find(args), true
	case "fd", "fdfind":
		if i := slices.IndexFunc(args, func(arg string) bool { return among(arg, "-x -X --exec --exec-batch") }); i >= 0 {
			w.call(append(replace(args[i+1:], "{}", unknown), unknown))
			return wraps(), true
		}
		if options(args, "-e -t -E -d").has("-x -X --exec --exec-batch") {
			return unreadable(), true
		}
		return reads(), true
	case "eval":
		return w.script(strings.Join(args, " ")), true
	case "trap":
		if code := leading(args, "").operands; len(code) > 1 && code[0] != "-" {
			w.subshell(func() { w.script(code[0]) })
		}
		return wraps(), true
	case "alias":
		for _, arg := range args {
			_, code, _ := strings.Cut(arg, "=")
			w.subshell(func() { w.script(code) })
		}
		return wraps(), true
	case "sh", "bash", "zsh", "dash", "ksh", "mksh", "ash", "fish", "csh", "tcsh":
		var v verdict
		w.subshell(func() { v = w.shell(args) })
		return v, true
	case "pwsh", "powershell":
		return w.startsPowerShell(name, args), true
	case "cmd":
		return w.startsCmd(args), true
	case "source", ".":
		return w.shell(args), true
	default:
		return verdict{}, false
	}
	w.call(from(leading(args, valued).operands, skip))
	return wraps(), true
}

// shellOrCommand follows a single argument as shell code, and several as a command.
func (w *walker) shellOrCommand(args []string) (v verdict) {
	v = wraps()
	w.subshell(func() {
		if len(args) == 1 {
			v = w.script(args[0])
		} else {
			w.call(args)
		}
	})
	return v
}

// shell follows what a shell is given to run: text, standard input or a file.
func (w *walker) shell(args []string) verdict {
	p := leading(args, "-o -O --rcfile --init-file")
	file := first(p.operands)
	switch {
	case p.has("-n"):
		return reads()
	case p.has("-c"):
		for i, digit := range "0123456789" {
			delete(w.vars, string(digit))
			if i+1 < len(p.operands) {
				w.vars[string(digit)] = p.operands[i+1]
			}
		}
		return w.script(file)
	case strings.HasPrefix(file, "/dev/fd/"):
		return unreadable()
	case file != "" && !p.has("-s") && !among(file, "- /dev/stdin"):
		return byVerbs(file, p.operands[1:]).or(w.runFile(file, true))
	case w.stdin != "":
		return w.script(w.stdin)
	}
	return changes("runs a script that may change files")
}

func (w *walker) env(args []string) verdict {
	p := leading(args, "-u -C -S -P --unset --chdir --split-string")
	w.subshell(func() {
		if dir := p.value("-C --chdir"); dir != "" {
			w.dir = w.absolute(dir)
		}
		command := p.operands
		for ; len(command) > 0 && (strings.Contains(command[0], "=") || command[0] == "-"); command = command[1:] {
			name, value, _ := strings.Cut(command[0], "=")
			w.setVariable(name, value, name != "-")
		}
		if code := p.value("-S --split-string"); code != "" {
			w.script(code + " " + strings.Join(command, " "))
			return
		}
		w.call(command)
	})
	return wraps()
}

func (w *walker) xargs(name string, args []string) verdict {
	p := leading(args, "-I -J -n -P -L -s -d -E -a -j -R -S --max-args --max-procs --max-chars --delimiter --arg-file --jobs "+
		"--process-slot-var --results --joblog --sshlogin --env --colsep --timeout --delay --retries")
	command := p.operands
	if first(command) == ":::" {
		for _, code := range command[1:] {
			w.subshell(func() { w.script(code) })
		}
		return wraps()
	}
	if i := slices.Index(command, ":::"); i >= 0 {
		command = command[:i]
	}
	placeholder := p.value("-I -J")
	if placeholder == "" {
		placeholder = "{}"
	}
	filled := replace(command, placeholder, unknown)
	if slices.Equal(filled, command) {
		filled = append(filled, unknown)
	}
	switch {
	case name == "parallel" && !slices.Contains(filled, "-c"):
		return w.shellOrCommand([]string{strings.Join(filled, " ")})
	case len(command) > 0:
		w.subshell(func() { w.call(filled) })
	}
	return wraps()
}

func (w *walker) find(args []string) verdict {
	// Every match has the name given with -name, unless the expression negates it or has an alternative.
	found := unknown
	roots := from(args, slices.IndexFunc(args, func(arg string) bool { return !among(arg, "-H -L -P") }))
	if end := slices.IndexFunc(roots, func(arg string) bool { return isFlag(arg) || among(arg, "( !") }); end >= 0 {
		roots = roots[:end]
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	inProject := !slices.ContainsFunc(roots, func(root string) bool { return !w.nearby(root) })
	if len(roots) == 1 && w.disposable(roots) && !slices.Contains(args, "-L") && !slices.Contains(args, "-follow") {
		found = w.absolute(roots[0]) + "/" + unknown
	} else if i := slices.IndexFunc(args, func(arg string) bool { return among(arg, "-name -iname") }); i >= 0 && inProject &&
		!slices.ContainsFunc(args, func(arg string) bool { return among(arg, "! -not -o -or ,") }) {
		found += "/" + first(from(args, i+1))
	}
	v := reads()
	for i := 0; i < len(args); i++ {
		switch args[i] {
		case "-delete":
			v = v.or(w.remove(found))
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			v = v.or(w.write(first(from(args, i+1))))
		case "-exec", "-execdir", "-ok", "-okdir":
			command := args[i+1:]
			if end := slices.IndexFunc(command, func(arg string) bool { return arg == ";" || arg == "+" }); end >= 0 {
				command = command[:end]
			}
			w.subshell(func() {
				if strings.HasSuffix(args[i], "dir") {
					w.dir = unknown
				}
				w.call(replace(command, "{}", found))
			})
			i += len(command)
		}
	}
	return v
}

func replace(args []string, old, with string) []string {
	replaced := make([]string, len(args))
	for i, arg := range args {
		replaced[i] = strings.ReplaceAll(arg, old, with)
	}
	return replaced
}
