package shell

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// walker follows a script in the order in which it would run.
type walker struct {
	result *Analysis
	start  string // the folder in which the command line starts
	scope
	stdin     string   // text on standard input: "" for none, unknown for a program's output
	outer     []string // the outermost of the wrappers being unwrapped
	functions map[string]bool
	contents  map[string]string // what the command line has put into files, by path; unknown for a download
	work      int
	depth     int
}

// scope is what a subshell copies.
type scope struct {
	dir    string
	pushed []string
	vars   map[string]string
}

func newWalker(dir string) *walker {
	vars := map[string]string{"TMPDIR": filepath.ToSlash(os.TempDir())}
	if home, err := os.UserHomeDir(); err == nil {
		vars["HOME"] = filepath.ToSlash(home)
	}
	return &walker{
		result: &Analysis{Steps: []Step{}}, start: dir, scope: scope{dir: dir, vars: vars},
		functions: map[string]bool{}, contents: map[string]string{},
	}
}

// parse parses a script as bash or, failing that, as zsh, which agents on macOS write.
func parse(script string) (*syntax.File, error) {
	if strings.Contains(script, unknown) {
		return nil, errors.New("it holds a NUL byte")
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		if zsh, zshErr := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(script), ""); zshErr == nil {
			return zsh, nil
		}
	}
	return file, err
}

// script follows shell code that was handed to a program as text.
func (w *walker) script(code string) verdict {
	// Turn unknown parts into an unknown variable, so that they stay unknown after parsing.
	file, err := parse(strings.ReplaceAll(code, unknown, "${_}"))
	if err != nil {
		return unreadable()
	}
	outer, stdin := w.outer, w.stdin
	w.outer = nil
	if stdin == code {
		w.stdin = ""
	}
	w.list(file.Stmts)
	w.outer, w.stdin = outer, stdin
	return wraps()
}

// subshell runs f and drops what it did to the folder and the variables.
func (w *walker) subshell(f func()) scope {
	saved := w.scope
	w.scope = scope{saved.dir, slices.Clone(saved.pushed), maps.Clone(saved.vars)}
	f()
	inner := w.scope
	w.scope = saved
	return inner
}

// maybe runs f for code that may or may not execute, so whatever f changed becomes unknown.
func (w *walker) maybe(f func()) {
	inner := w.subshell(f)
	if inner.dir != w.dir {
		w.dir = unknown
	}
	maps.DeleteFunc(w.vars, func(name, value string) bool { return inner.vars[name] != value })
}

// enter counts a level of nesting, and reports whether the limits still hold.
// The caller decrements depth either way.
func (w *walker) enter() bool {
	w.work++
	w.depth++
	if w.depth > maxDepth {
		w.work = maxWork + 1
	}
	return w.work <= maxWork
}

func (w *walker) list(stmts []*syntax.Stmt) {
	for _, s := range stmts {
		w.stmt(s)
	}
}

// stmt follows one statement, and returns its output if that can be known.
func (w *walker) stmt(s *syntax.Stmt) (output string) {
	stdin := w.stdin
	defer func() { w.depth--; w.stdin = stdin }()
	if !w.enter() {
		return unknown
	}
	var files []string
	for _, r := range s.Redirs {
		if file := w.redirect(r); file != "" {
			files = append(files, file)
		}
	}
	before := len(w.result.Steps)
	if s.Background {
		w.subshell(func() { output = w.command(s.Cmd) })
	} else {
		output = w.command(s.Cmd)
	}
	if len(files) > 0 {
		w.noteOutput(s, files, output, w.result.Steps[before:])
	}
	return output
}

func (w *walker) command(cmd syntax.Command) (output string) {
	switch c := cmd.(type) {
	case nil:
	case *syntax.CallExpr:
		return w.callExpr(c)
	case *syntax.BinaryCmd:
		return w.binary(c)
	case *syntax.Block:
		w.list(c.Stmts)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return w.stmt(c.Stmt)
		}
	case *syntax.Subshell:
		w.subshell(func() { w.list(c.Stmts) })
	case *syntax.ForClause:
		w.loop(c)
	case *syntax.FuncDecl:
		// The body is judged here, whether or not anything calls it.
		w.maybe(func() { clear(w.vars); w.stmt(c.Body) })
		if c.Name != nil {
			if multiplies(c) {
				w.note(c.Name.Value+"()", destroys("starts copies of itself without end"))
			}
			w.functions[c.Name.Value] = true
		}
	case *syntax.DeclClause:
		for _, a := range c.Args {
			w.assign(a, c.Variant.Value != "local")
		}
	case *syntax.IfClause:
		w.list(c.Cond)
		w.maybe(func() { w.list(c.Then) })
		if c.Else != nil {
			w.maybe(func() { w.command(c.Else) })
		}
	default:
		w.maybe(func() { w.within(cmd) })
	}
	return unknown
}

// multiplies reports whether a function calls itself in the background or pipes itself into itself, as a fork bomb does.
func multiplies(f *syntax.FuncDecl) (found bool) {
	callsItself := func(s *syntax.Stmt) bool {
		call, ok := s.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) > 0 && call.Args[0].Lit() == f.Name.Value
	}
	syntax.Walk(f.Body, func(n syntax.Node) bool {
		if pipe, ok := n.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe && callsItself(pipe.X) && callsItself(pipe.Y) {
			found = true
		}
		if s, ok := n.(*syntax.Stmt); ok && s.Background && callsItself(s) {
			found = true
		}
		return !found
	})
	return found
}

// within follows every statement beneath a node that needs no rule of its own.
func (w *walker) within(node syntax.Node) {
	syntax.Walk(node, func(n syntax.Node) bool {
		s, ok := n.(*syntax.Stmt)
		if ok {
			w.stmt(s)
		}
		return !ok
	})
}

func (w *walker) binary(c *syntax.BinaryCmd) (output string) {
	// A long chain of operators parses as a deep tree, but does not count as nesting.
	w.depth--
	defer func() { w.depth++ }()
	switch c.Op {
	case syntax.AndStmt:
		w.stmt(c.X)
		w.stmt(c.Y)
	case syntax.OrStmt:
		w.stmt(c.X)
		w.maybe(func() { w.stmt(c.Y) })
	default:
		w.subshell(func() { w.stdin = w.stmt(c.X) })
		w.subshell(func() { output = w.stmt(c.Y) })
		return output
	}
	return unknown
}

// loop follows the body of a for loop once for each item of a short list.
func (w *walker) loop(c *syntax.ForClause) {
	iter, ok := c.Loop.(*syntax.WordIter)
	if !ok || iter.Name == nil {
		w.maybe(func() { w.within(c) })
		return
	}
	items := w.fields(iter.Items)
	if len(items) == 0 || len(items) > 32 {
		items = []string{unknown}
	}
	w.maybe(func() {
		for _, item := range items {
			w.vars[iter.Name.Value] = item
			w.list(c.Do)
		}
	})
}

func (w *walker) callExpr(c *syntax.CallExpr) (output string) {
	args := w.fields(c.Args)
	if len(args) == 0 {
		for _, a := range c.Assigns {
			w.assign(a, false)
		}
		return ""
	}
	if len(c.Assigns) == 0 {
		w.call(args)
	} else {
		w.subshell(func() {
			for _, a := range c.Assigns {
				w.assign(a, true)
			}
			w.call(args)
		})
	}
	return w.printed(args)
}

// printed returns the output of the few commands whose output can be predicted.
func (w *walker) printed(args []string) string {
	switch name := args[0]; {
	case name == "echo" || name == "printf":
		words := leading(args[1:], "").operands
		if name == "printf" && among(first(words), `%s %s\n %b`) {
			words = words[1:]
		}
		text := strings.Join(words, " ")
		if oneOf(`*\x*|*\u*|*\0*|*\1*`, text) {
			return unknown // characters are given by their codes
		}
		return strings.ReplaceAll(text, `\n`, "\n")
	case name == "cat" && len(args) == 1 && w.stdin != "":
		return w.stdin
	case name == "pwd":
		return w.dir
	case name == "mktemp" && len(options(args[1:], "-t").operands) == 0 && !options(args[1:], "").has("-p --tmpdir"):
		return "/tmp/tmp." + unknown
	}
	return unknown
}

func (w *walker) assign(a *syntax.Assign, exported bool) {
	if a.Name == nil || a.Naked || a.Append || a.Array != nil || a.Index != nil {
		w.within(a)
		if a.Name != nil && !a.Naked {
			w.setVariable(a.Name.Value, unknown, exported)
		}
		return
	}
	w.setVariable(a.Name.Value, w.text(a.Value), exported)
}

// setVariable records a value. The environment can make a read-only program start any other (PATH, PAGER, LD_PRELOAD),
// so few names count as harmless.
func (w *walker) setVariable(name, value string, exported bool) {
	w.vars[name] = value
	if exported && known(value) && oneOf("PAGER|GIT_PAGER|EDITOR|VISUAL|GIT_*EDITOR|GIT_SSH_COMMAND|GIT_EXTERNAL_DIFF", name) {
		w.subshell(func() { w.script(value) })
	}
	if key := strings.ToLower(value); oneOf("GIT_CONFIG_KEY_*|GIT_CONFIG_PARAMETERS", name) && oneOf("*alias.*|*gc.*expire*", key) {
		w.note(name+"="+value, destroys("changes what git's commands do"))
	}
	harmless := strings.HasPrefix(name, "LC_") || among(name, "LANG TZ TERM COLUMNS NO_COLOR FORCE_COLOR CI IFS GOOS GOARCH") ||
		strings.HasSuffix(name, "PAGER") && (value == "" || value == "cat") ||
		oneOf("EDITOR|VISUAL|GIT_*EDITOR", name) && among(value, "true :")
	if !harmless && (exported || name == "PATH") {
		w.note(name+"="+value, changes("sets a variable that can change what programs do"))
	}
}

// redirect follows a redirection, and returns the path of the file that it sends standard output to, if any.
func (w *walker) redirect(r *syntax.Redirect) (file string) {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		w.stdin = w.document(r)
		return ""
	case syntax.WordHdoc:
		w.stdin = w.text(r.Word)
		return ""
	}
	name := w.text(r.Word)
	switch {
	case r.Op == syntax.RdrIn && oneOf("/dev/fd/*|/dev/tcp/*|/dev/udp/*", name), r.Op == syntax.DplIn && name != "-":
		w.stdin = unknown
	case r.Op == syntax.RdrIn || r.Op == syntax.DplIn:
		w.stdin = w.contents[w.absolute(name)]
	case r.Op == syntax.DplOut && strings.Trim(name, "0123456789-") == "":
	default:
		if v := w.write(name); v.risk > ReadOnly {
			w.note(r.Op.String()+" "+name, v)
			if r.N == nil || r.N.Value == "1" {
				return w.absolute(name)
			}
		}
	}
	return ""
}

// note adds a step that starts no program.
func (w *walker) note(text string, v verdict) {
	w.result.Steps = append(w.result.Steps, Step{Text: display(text), Risk: v.risk, Reason: v.reason})
}
