package shell

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"remit/internal/text/words"
)

// unknown marks the part of a word that is known only when the command runs. No real argument can contain a NUL byte.
const unknown = "\x00"

// maxValue bounds a variable, which a few assignments could otherwise double
// until memory ran out.
const maxValue = 64 << 10

func known(s string) bool { return !strings.Contains(s, unknown) }

// among reports whether s is one of the space-separated names.
func among(s, names string) bool {
	if !strings.Contains(names, s) { // the usual case, and much the quicker to find
		return false
	}
	for name := range strings.FieldsSeq(names) {
		if s == name {
			return true
		}
	}
	return false
}

// display shortens text to one line for a message.
func display(text string) string {
	return words.Line(strings.ReplaceAll(text, unknown, "…"), 160)
}

// fields expands words into arguments, and follows the commands inside them.
// Globs stay as they are written.
func (w *walker) fields(list []*syntax.Word) []string {
	var args []string
	for _, word := range list {
		split := *word // copied, because SplitBraces rewrites the word and a loop visits it again
		if !syntax.SplitBraces(&split) {
			args = append(args, w.split(word)...)
			continue
		}
		count := 0
		for alternative, err := range expand.BracesSeq(nil, &split) {
			count++
			if err != nil || count > 256 {
				w.within(word)
				args = append(args, unknown)
				break
			}
			args = append(args, w.split(alternative)...)
		}
	}
	return args
}

// split expands a word, and splits the value of a bare $NAME or $(command).
func (w *walker) split(word *syntax.Word) []string {
	w.work++
	if w.work > maxWork {
		return nil
	}
	text := w.text(word)
	if len(word.Parts) == 1 {
		switch word.Parts[0].(type) {
		case *syntax.ParamExp, *syntax.CmdSubst:
			fields := strings.Fields(text)
			w.work += len(fields)
			return fields
		}
	}
	return []string{text}
}

// text expands a word into one string.
func (w *walker) text(word *syntax.Word) string {
	if word == nil || len(word.Parts) == 0 {
		return ""
	}
	text := w.parts(word.Parts, "")
	if lit, ok := word.Parts[0].(*syntax.Lit); ok && strings.HasPrefix(lit.Value, "~") {
		user, _, _ := strings.Cut(text, "/")
		if user == "~" {
			return w.variable("HOME") + text[1:]
		}
		return unknown + text[len(user):]
	}
	return text
}

// document returns the text of a here-document.
func (w *walker) document(r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return r.Hdoc.Lit() // a quoted delimiter turns expansion off
	}
	return w.parts(r.Hdoc.Parts, "$`\\")
}

// parts expands the parts of a word. A backslash quotes the characters in
// escapable, or any when that is empty.
func (w *walker) parts(parts []syntax.WordPart, escapable string) string {
	var b strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			b.WriteString(unescape(p.Value, escapable))
		case *syntax.SglQuoted:
			b.WriteString(singleQuoted(p))
		case *syntax.DblQuoted:
			b.WriteString(w.parts(p.Parts, "$`\\\""))
		case *syntax.ParamExp:
			b.WriteString(w.parameter(p))
		case *syntax.CmdSubst:
			b.WriteString(w.substitute(p.Stmts))
		case *syntax.ProcSubst:
			w.substitute(p.Stmts)
			b.WriteString("/dev/fd/63")
		default:
			w.within(part)
			b.WriteString(unknown)
		}
	}
	return b.String()
}

func singleQuoted(q *syntax.SglQuoted) string {
	if !q.Dollar {
		return q.Value
	}
	text, err := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{q}})
	if err != nil {
		return unknown
	}
	return text
}

func unescape(s, escapable string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) && (escapable == "" || strings.IndexByte(escapable, s[i+1]) >= 0) {
			i++
		}
		b.WriteByte(s[i])
	}
	return b.String()
}

func (w *walker) parameter(p *syntax.ParamExp) string {
	// Only $NAME and ${NAME} are followed; anything longer has an operator.
	if p.Param == nil || !p.Short && int(p.End().Offset()-p.Pos().Offset()) != len(p.Param.Value)+len("${}") || p.Index != nil {
		w.within(p)
		return unknown
	}
	return w.variable(p.Param.Value)
}

// ownProcess is the value of $! and $$: a process that the command started.
const ownProcess = "%" + unknown

func (w *walker) variable(name string) string {
	value, ok := w.vars[name]
	switch {
	case name == "PWD":
		return w.dir
	case name == "!" || name == "$":
		return ownProcess
	case !ok || len(value) > maxValue:
		return unknown
	}
	w.work += len(value) >> 10
	if w.work > maxWork {
		return unknown
	}
	return value
}

func (w *walker) substitute(stmts []*syntax.Stmt) (output string) {
	outer := w.outer
	w.outer = nil
	w.subshell(func() {
		for _, s := range stmts {
			output += w.stmt(s)
		}
	})
	w.outer = outer
	return strings.TrimRight(output, "\n")
}
