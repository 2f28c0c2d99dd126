package shell

import (
	"encoding/base64"
	"encoding/binary"
	"path/filepath"
	"strings"
	"unicode/utf16"
)

// AnalyzePowerShell is [Analyze] for a line of PowerShell. It refuses nothing: a line that it cannot follow is
// destructive, so that a person is asked and the files are compared afterwards.
func AnalyzePowerShell(command, dir string) *Analysis {
	w := newWalker(filepath.ToSlash(dir))
	if v := w.powerShell(command); v.risk > ReadOnly {
		w.note(command, v)
	}
	return w.finish()
}

// psReader follows PowerShell's text from left to right, and hands each command to the walker. It builds no tree, since
// what a character means depends on whether it stands in a command's arguments or in an expression.
type psReader struct {
	*walker
	rest string // what has not been read yet
	lost bool   // the text is not what was expected, so the remainder was not followed
}

// typographic replaces the other characters that PowerShell takes for quotes, spaces and line ends.
var typographic = []string{"‘", "'", "’", "'", "‚", "'", "‛", "'", "“", `"`, "”", `"`, "„", `"`, "\u00a0", " ", "\r\n", "\n", "\r", "\n", " –", " -", " —", " -"}

// powerShell follows a script. Its unknown parts stay unknown.
func (w *walker) powerShell(code string) verdict {
	if len(code) > maxLength {
		return unreadable()
	}
	outer := w.outer
	w.outer = nil
	r := &psReader{walker: w, rest: strings.NewReplacer(typographic...).Replace(strings.TrimPrefix(code, "\ufeff"))}
	r.statements("", r.statement)
	w.outer = outer
	if r.lost {
		return unreadable()
	}
	return wraps()
}

// startsPowerShell follows what pwsh or powershell.exe is given to run.
func (w *walker) startsPowerShell(name string, args []string) (v verdict) {
	code := w.stdin
	for i := 0; i < len(args); i++ {
		switch flag := strings.ToLower(strings.TrimLeft(args[i], "-/")); {
		case args[i] == "-":
		case !isFlag(args[i]) && !among(strings.ToLower(args[i]), "/c /command"):
			if name == "pwsh" {
				return w.psScript(args[i:])
			}
			code, i = strings.Join(args[i:], " "), len(args)
		case abbreviates(flag, "command"):
			if text := strings.Join(args[i+1:], " "); text != "-" {
				code = text
			}
			i = len(args)
		case abbreviates(flag, "file") && first(args[i+1:]) != "-":
			return w.psScript(args[i+1:])
		case flag == "ec" || abbreviates(flag, "encodedcommand"):
			code, i = decodeCommand(first(args[i+1:])), len(args)
		case flag == "wd" || len(flag) > 1 && abbreviates(flag, "workingdirectory"):
			defer func(dir string) { w.dir = dir }(w.dir)
			i++
			w.dir = w.absolute(w.psPath(first(args[i:])))
		case flag == "ep" || abbreviates(flag, "executionpolicy windowstyle outputformat inputformat configurationname settingsfile"):
			i++
		}
	}
	if code == "" {
		return changes("runs a script that may change files")
	}
	w.subshell(func() {
		w.stdin = ""
		w.forgetVariables()
		v = w.powerShell(code)
	})
	return v
}

// psScript judges a script file and its arguments.
func (w *walker) psScript(args []string) verdict {
	file := w.psPath(first(args))
	return byVerbs(file, from(args, 1)).or(w.runFile(file, false))
}

// decodeCommand reads the value of -EncodedCommand, which is UTF-16 in base64.
func decodeCommand(encoded string) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return unknown
	}
	var units []uint16
	for ; len(data) >= 2; data = data[2:] {
		units = append(units, binary.LittleEndian.Uint16(data))
	}
	return string(utf16.Decode(units))
}

// abbreviates reports whether a word is the start of one of the space-separated names.
func abbreviates(word, names string) bool {
	return word != "" && strings.Contains(" "+names, " "+word)
}

func (r *psReader) giveUp() { r.rest, r.lost = "", true }

// spend counts a piece of work, and gives up past the limit.
func (r *psReader) spend() {
	if r.work++; r.work > maxWork {
		r.giveUp()
	}
}

// at reports whether the next character is one of chars.
func (r *psReader) at(chars string) bool {
	return r.rest != "" && strings.IndexByte(chars, r.rest[0]) >= 0
}

// take reads some text, if it comes next.
func (r *psReader) take(text string) (ok bool) {
	r.rest, ok = strings.CutPrefix(r.rest, text)
	return ok
}

// advance reads n bytes, or all that is left if n is negative.
func (r *psReader) advance(n int) (text string) {
	if n < 0 || n > len(r.rest) {
		n = len(r.rest)
	}
	text, r.rest = r.rest[:n], r.rest[n:]
	return text
}

// through reads up to and including an end mark, and returns what came before it.
func (r *psReader) through(end string) (text string) {
	text, rest, found := strings.Cut(r.rest, end)
	if r.rest = rest; !found {
		r.giveUp()
	}
	return text
}

// skip passes over spaces, comments, and any of the characters in also.
func (r *psReader) skip(also string) {
	for {
		switch {
		case r.at(" \t\v\f") || r.at(also):
			r.advance(1)
		case r.take("`\n"):
		case r.take("<#"):
			r.through("#>")
		case r.at("#"):
			r.advance(strings.IndexByte(r.rest, '\n'))
		default:
			return
		}
	}
}

// atEnd reports whether a command or an expression ends here.
func (r *psReader) atEnd() bool { return r.rest == "" || r.at("\n;|&)}") }

// statements reads each statement up to a closing bracket or, given none, to the end of the text. It returns the
// output, if there is one statement and its output is known.
func (r *psReader) statements(closer string, read func() string) (output string) {
	defer func() { r.depth-- }()
	if !r.enter() {
		r.giveUp()
	}
	for count := 0; ; count++ {
		r.skip("\n;")
		if closer != "" && r.take(closer) || closer == "" && r.rest == "" {
			return output
		}
		left := len(r.rest)
		if output = read(); count > 0 {
			output = unknown
		}
		if len(r.rest) == left {
			r.giveUp()
			return unknown
		}
	}
}

// block reads statements in braces, which may run once, often or never.
func (r *psReader) block(read func() string) {
	stdin := r.stdin
	r.stdin = ""
	r.maybe(func() { r.statements("}", read) })
	r.stdin = stdin
}

// statement reads a keyword's clause, or pipelines that are joined by && and ||.
func (r *psReader) statement() (output string) {
	defer func() { r.depth-- }()
	if !r.enter() {
		r.giveUp()
	}
	if r.keyword() {
		return unknown
	}
	for output = r.pipeline(); ; output = unknown {
		switch {
		case r.take("&&"):
			r.pipeline()
		case r.take("||"):
			r.maybe(func() { r.pipeline() })
		default:
			r.take("&") // it runs in the background
			return output
		}
	}
}

func (r *psReader) pipeline() (output string) {
	defer func(stdin string) { r.stdin = stdin }(r.stdin)
	for {
		r.spend()
		r.skip("\n")
		if r.atCommand() {
			output = r.invocation()
		} else {
			output = r.expression()
		}
		next := strings.TrimLeft(r.rest, " \t\n") // a line may start with its pipe
		if !strings.HasPrefix(next, "|") || strings.HasPrefix(next, "||") {
			return output
		}
		r.rest, r.stdin = next[1:], output
	}
}

// atCommand reports whether a command starts here, and not an expression.
func (r *psReader) atCommand() bool {
	if r.at("0123456789") {
		word := r.rest[:strings.IndexAny(r.rest[:min(len(r.rest), 64)]+" ", wordEnds+"+*/%=")]
		return !psNumber().MatchString(word) // 7z is a program
	}
	return r.at("&") || !r.atEnd() && !r.at(`$@"'([{-+!,`)
}

// keyword reads the clause of a keyword, if one comes next. A clause such as else or catch is read as a statement of
// its own.
func (r *psReader) keyword() bool {
	start := r.rest
	if r.take(":") { // a loop's label
		r.name()
		r.skip("\n")
	}
	word := strings.ToLower(r.name())
	if r.rest != "" && !r.at(wordEnds+"[") {
		word = ""
	}
	r.skip("")
	body := r.statement
	switch {
	case among(word, "return throw exit"):
		if !r.atEnd() {
			r.statement()
		}
		return true
	case among(word, "break continue"):
		r.name()
		return true
	case word == "class":
		r.giveUp() // its methods are declared in a syntax of their own
		return true
	case among(word, "function filter"):
		r.function()
		return true
	case among(word, "switch enum"):
		body = r.expression // a bare word there is a pattern or a name
	case among(word, "if elseif else while do until for try catch finally trap param begin process end"):
	case word == "foreach" && r.at("(\n"):
	default:
		r.rest = start
		return false
	}
	for r.skip("\n,"); !r.atEnd(); r.skip("\n,") {
		switch {
		case r.take("{"):
			r.block(body)
			return true
		case r.take("("):
			r.maybe(func() { r.statements(")", r.statement) })
			// The condition of do … while has no block after it.
			if r.skip("\n"); word == "param" || !r.at("{") {
				return true
			}
		case r.at("["):
			r.typeName()
		default:
			r.argument()
		}
	}
	return true
}

// function reads a declaration. The body is judged here, whether or not anything calls it.
func (r *psReader) function() {
	name := strings.ToLower(r.bareWord())
	r.maybe(func() {
		r.forgetVariables()
		if r.skip("\n"); r.take("(") {
			r.maybe(func() { r.statements(")", r.statement) })
		}
		if r.skip("\n"); !r.take("{") {
			r.giveUp()
		}
		r.block(r.statement)
	})
	r.functions[name] = true
}

// invocation reads a command with its arguments, and returns its output if that can be known.
func (r *psReader) invocation() (output string) {
	if r.take("&") || r.take(". ") {
		if r.skip(""); r.take("{") {
			r.block(r.statement)
			r.arguments()
			return unknown
		}
	}
	name := r.argument().text()
	return r.psCommand(name, r.arguments())
}

func (r *psReader) arguments() (args []psArg) {
	for r.skip(""); !r.atEnd(); r.skip("") {
		switch {
		case r.redirection():
		case r.take("--% "): // the program gets the line as it is
			for word := range strings.FieldsSeq(r.advance(strings.IndexAny(r.rest, "\n|"))) {
				args = append(args, psArg{values: []string{word}})
			}
		default:
			args = append(args, r.argument())
		}
	}
	return args
}

// redirection reads one, if it comes next.
func (r *psReader) redirection() bool {
	operator := psRedirection().FindString(r.rest[:min(len(r.rest), 4)])
	if r.advance(len(operator)); operator == "" || strings.Contains(operator, "&") {
		return operator != ""
	}
	r.skip("")
	file := r.argument().text()
	if v := r.onItems([]string{file}, r.write); v.risk > ReadOnly {
		r.note(operator+" "+file, v)
	}
	return true
}
