package shell

import (
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

var (
	// A w or e command, or an s command with such a flag.
	sedActs      = lazy.Regexp(`(^|[;{}\n\d$/,!])\s*[gpiImM\d]*[wWe](\s|$|;|\})|(^|[;{\n\d$])\s*[wW]\S|[^\w\s\\][gpiImM\d]*[wW]\s+\S`)
	awkActs      = lazy.Regexp(`\bsystem\s*\(|\bprintf?\b[^;}\n]*[>|]|\|&?\s*getline|@(load|include)`)
	awkRunsInput = lazy.Regexp(`\bsystem\s*\(\s*[^"\s]`)
	awkText      = lazy.Regexp(`"(\\.|[^"\\])*"`)
)

// fileTool judges the standard tools that name the files which they change.
func (w *walker) fileTool(name string, args []string) (verdict, bool) {
	switch name {
	case "rm", "unlink", "shred", "rimraf", "trash", "del", "rd", "remove-item":
		return w.removeNamed(options(args, "").operands...), true
	case "cp", "mv", "ln", "install":
		return w.transfer(name, args), true
	case "tee", "sponge":
		return w.write(options(args, "").operands...), true
	case "touch":
		return w.write(options(args, "-d -r -t --date --reference").operands...), true
	case "truncate":
		files := options(args, "-s -r --size --reference").operands
		if v := w.write(files...); w.disposable(files) {
			return v, true
		}
		return destroys("discards what files hold"), true
	case "dd":
		v := reads()
		for _, arg := range args {
			if file, ok := strings.CutPrefix(arg, "of="); ok {
				v = v.or(w.write(file))
			}
		}
		return v, true
	case "chmod", "chown", "chgrp":
		return w.permissions(name, args), true
	case "sed", "gsed":
		return w.sed(args), true
	case "awk", "gawk", "mawk", "nawk":
		p := leading(args, "-F -v -f -i -e")
		if code := first(p.operands); strings.Contains(code, "system") {
			w.spawned(code)
			if awkRunsInput().MatchString(code) {
				return unreadable(), true
			}
		}
		if p.value("-i") == "inplace" {
			return w.write(from(p.operands, 1)...).or(changes("edits files in place")), true
		}
		if code := first(p.operands); p.has("-f -i -e -l -o -p -d") || !known(code) || awkActs().MatchString(awkText().ReplaceAllString(code, `""`)) {
			return changes("runs a script that may change files"), true
		}
		return reads(), true
	case "sort", "shuf", "tree", "iconv", "base64":
		p := options(args, "-o -k -t --output")
		if p.has("--compress-program") {
			return changes("runs a program that may change files"), true
		}
		return w.write(p.values("-o --output")...), true
	case "uniq":
		return w.write(from(options(args, "-f -s -w").operands, 1)...), true
	case "xxd":
		return w.write(from(options(args, "-l -s -c -g -o -n").operands, 1)...), true
	case "yq":
		if p := options(args, "-o -p -I"); p.has("-i --inplace --in-place") {
			return w.write(from(p.operands, max(1, len(p.operands)-1))...).or(changes("edits files in place")), true
		} else if p.has("-s --split-exp") {
			return changes("writes files"), true
		}
		return reads(), true
	}
	return verdict{}, false
}

func (w *walker) sed(args []string) verdict {
	// BSD's -i takes the suffix as an argument of its own; GNU's is joined to it.
	args = slices.Clone(args)
	for i := 0; i < len(args); i++ {
		if strings.HasPrefix(args[i], "-i.") {
			args[i] = "-i"
		} else if suffix := from(args, i+1); args[i] == "-i" && len(suffix) > 2 && (suffix[0] == "" || among(suffix[0], ".bak .orig")) {
			args = slices.Delete(args, i+1, i+2)
		}
	}
	p := options(args, "-e -f -l --expression --file")
	scripts, files := p.values("-e --expression"), p.operands
	if !p.has("-e -f --expression --file") {
		scripts, files = []string{first(files)}, from(files, 1)
	}
	if p.has("-i -I --in-place") {
		return w.write(files...).or(changes("edits files in place"))
	}
	if code := strings.Join(scripts, "\n"); p.has("-f --file") || code == unknown || sedActs().MatchString(code) {
		return changes("runs a script that may change files")
	}
	return reads()
}

func (w *walker) permissions(name string, args []string) verdict {
	var operands []string
	for _, arg := range args {
		// "chmod -x" gives a mode, not a flag.
		if !isFlag(arg) || name == "chmod" && strings.Trim(arg, "-rwxXst") == "" && arg != "--" {
			operands = append(operands, arg)
		}
	}
	files := from(operands, 1)
	if name == "chmod" {
		w.write(files...)
	}
	beyond := slices.ContainsFunc(files, func(file string) bool { return !w.disposable([]string{file}) && !beneath(w.absolute(file), w.start) })
	if options(args, "").has("-R --recursive") && beyond {
		return destroys("changes permissions throughout a folder outside this one")
	}
	if slices.ContainsFunc(files, func(file string) bool { return w.belongsToMachine(w.absolute(file)) || w.holdsProject(file) }) {
		return destroys(changesMachine)
	}
	if name == "chmod" && options(args, "").has("-R --recursive") && among(first(operands), "777 0777 000 0000 a+rwx") && !w.disposable(files) {
		return destroys("replaces the permissions of every file in a folder")
	}
	return changes("changes permissions")
}

// holdsProject reports whether a path is a folder above the starting one.
func (w *walker) holdsProject(name string) bool {
	file := w.absolute(strings.TrimSuffix(name, "*"))
	return name != "*" && file != w.start && beneath(w.start, file) && !strings.HasPrefix(name, "..")
}

// transfer judges cp, mv, ln and install.
func (w *walker) transfer(name string, args []string) verdict {
	p := options(args, "-t -S -m -o -g --target-directory --suffix --mode --owner --group")
	sources, destination := p.operands, p.value("-t --target-directory")
	switch {
	case name == "install" && p.has("-d"):
		return changes("makes folders")
	case destination != "":
		destination += "/"
	case len(sources) > 1:
		sources, destination = sources[:len(sources)-1], last(sources)
	case name == "ln":
		destination = "./"
	default:
		return changes("writes files")
	}
	if device(w.absolute(destination)) {
		if name == "mv" {
			return destroys("discards files")
		}
		return w.write(destination)
	}
	for _, source := range sources {
		t := target{path: w.absolute(destination), source: w.absolute(source), link: name == "ln"}
		t.into = strings.HasSuffix(destination, "/") || len(sources) > 1
		t.onto = p.has("-T --no-target-directory") || name == "ln" && p.has("-n") || strings.HasSuffix(source, "/.")
		w.result.targets = append(w.result.targets, t)
		if content, ok := w.contents[t.source]; ok {
			w.contents[t.path] = content
		}
		if name == "mv" {
			w.result.targets = append(w.result.targets, target{path: t.source, delete: true, to: t.path, into: t.into, onto: t.onto})
		}
	}
	if name == "mv" && slices.ContainsFunc(sources, func(file string) bool { return w.belongsToMachine(w.absolute(file)) || w.holdsProject(file) }) {
		return destroys(changesMachine)
	}
	return w.writing(w.absolute(destination))
}
