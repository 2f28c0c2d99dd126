package shell

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"remit/internal/text/lazy"
)

var (
	psNumber      = lazy.Regexp(`(?i)^(0x[\da-f]+|[\d.]+(e-?\d+)?)([kmgtp]b|[dl])?(\.\..*|-.*)?$`)
	psSplat       = lazy.Regexp(`^@\w+($|[\s;|)}])`)
	psRedirection = lazy.Regexp(`^[1-6*]?>(>|&[12])?`)
)

// wordEnds are the characters that end a bare word. A > does not: a>b is one word.
const wordEnds = " \t\v\f\n;|&(){},"

// psArg is one argument of a command.
type psArg struct {
	values []string // several for a list, as in a,b
	flag   string   // a parameter's name, in lower case
	joined bool     // the parameter has its value after a colon, as the last of values
	splat  bool     // it stands for any number of parameters, as in @options
	block  bool     // it is a script block, whose commands have been judged
}

func (a psArg) text() string {
	if a.joined {
		return a.values[0] + strings.Join(a.values[1:], ",")
	}
	return strings.Join(a.values, ",")
}

// argument reads one argument. It always makes progress.
func (r *psReader) argument() (arg psArg) {
	if r.atEnd() {
		r.giveUp()
	}
	arg.block, arg.splat = r.at("{"), psSplat().MatchString(r.rest[:min(len(r.rest), 64)])
	if arg.splat {
		r.bareWord()
		arg.values = []string{unknown}
		return arg
	}
	if start := r.rest; r.take("-") {
		name := r.name()
		switch {
		case name != "" && r.take(":"):
			arg = psArg{flag: strings.ToLower(name), joined: true, values: []string{"-" + name + ":"}}
			r.skip("")
		case name != "" && (r.rest == "" || r.at(wordEnds)):
			return psArg{flag: strings.ToLower(name), values: []string{"-" + name}}
		default:
			r.rest = start
		}
	}
	for {
		r.spend()
		arg.values = append(arg.values, r.item())
		if r.skip(""); !r.take(",") {
			return arg
		}
		r.skip("\n")
	}
}

// item reads one value among a command's arguments.
func (r *psReader) item() string {
	switch {
	case r.at("$") && !strings.HasPrefix(r.rest, "$("):
		value := r.operand()
		if r.at(".[") {
			return r.members(value, "")
		}
		return value + r.bareWord()
	case r.at(`$"'({`), r.at("@") && len(r.rest) > 1 && strings.ContainsAny(r.rest[1:2], `({"'`):
		return r.members(r.operand(), "")
	}
	return r.bareWord()
}

// bareWord reads a word that does not start with a quote. A backslash in it is an ordinary character.
func (r *psReader) bareWord() string {
	var b strings.Builder
	for r.rest != "" && !r.at(wordEnds) && !strings.HasPrefix(r.rest, "`\n") {
		switch {
		case r.at(`$"'`):
			b.WriteString(r.operand())
		case r.take("`"):
			b.WriteString(r.escaped())
		default:
			b.WriteString(r.advance(1))
		}
	}
	return b.String()
}

// escaped reads what follows a backtick.
func (r *psReader) escaped() string {
	c := r.advance(1)
	if i := strings.Index("nrt0", c); c != "" && i >= 0 {
		return "\n\r\t\x00"[i : i+1]
	}
	return c
}

// name reads the name of a variable, a member or a keyword.
func (r *psReader) name() string {
	return r.advance(strings.IndexFunc(r.rest, func(c rune) bool { return c != '_' && !unicode.IsLetter(c) && !unicode.IsDigit(c) }))
}

// operand reads a string, a variable or something in brackets, and returns its value.
func (r *psReader) operand() string {
	switch {
	case r.take("'"):
		parts := []string{r.through("'")}
		for r.take("'") {
			parts = append(parts, r.through("'"))
		}
		return strings.Join(parts, "'")
	case r.take(`"`):
		return r.expanded(`"`)
	case r.take("@'"):
		return strings.TrimPrefix(r.through("\n'@"), "\n")
	case r.take(`@"`):
		return strings.TrimPrefix(r.expanded("\n\"@"), "\n")
	case r.take("("), r.take("$("), r.take("@("):
		defer func(stdin string) { r.stdin = stdin }(r.stdin)
		r.stdin = ""
		return r.statements(")", r.statement)
	case r.take("@{"):
		r.block(r.expression) // each entry reads as an assignment
	case r.take("{"):
		r.block(r.statement)
	case r.take("$"):
		if name := r.variableName(); name != "" {
			return r.psVariable(name)
		}
		return "$"
	default:
		r.advance(1)
	}
	return unknown
}

// expanded reads a string in which variables and commands are expanded, through its end mark.
func (r *psReader) expanded(end string) string {
	var b strings.Builder
	for {
		switch {
		case r.rest == "":
			r.giveUp()
			return unknown
		case end == `"` && r.take(`""`):
			b.WriteByte('"')
		case r.take(end):
			return b.String()
		case r.take("`"):
			b.WriteString(r.escaped())
		case r.at("$"):
			b.WriteString(r.operand())
		default:
			b.WriteString(r.advance(1))
		}
	}
}

// variableName reads what follows a $, and returns it in lower case with its drive, as in env:path.
func (r *psReader) variableName() (name string) {
	switch {
	case r.take("{"):
		name = r.through("}")
	case r.at("?$^"):
		name = r.advance(1)
	default:
		if name = r.name(); name != "" && !strings.HasPrefix(r.rest, "::") && r.take(":") {
			name += ":" + r.name()
		}
	}
	name = strings.ToLower(name)
	if scope, bare, _ := strings.Cut(name, ":"); among(scope, "script global local private") && bare != "" {
		return bare
	}
	return name
}

// psVariable returns a variable's value. PowerShell's own are kept under "$name", apart from the environment's.
func (w *walker) psVariable(name string) string {
	switch name {
	case "null":
		return ""
	case "true", "false":
		return name
	case "pwd":
		return w.dir
	case "home", "env:userprofile":
		return w.variable("HOME")
	case "env:temp", "env:tmp":
		return filepath.ToSlash(os.TempDir())
	}
	if name, ok := strings.CutPrefix(name, "env:"); ok {
		return w.variable(strings.ToUpper(name))
	}
	return w.variable("$" + name)
}

// forgetVariables makes PowerShell's own variables unknown.
func (w *walker) forgetVariables() {
	maps.DeleteFunc(w.vars, func(name, _ string) bool { return strings.HasPrefix(name, "$") })
}

// typeName reads [a type], and returns it in lower case without the System namespace.
func (r *psReader) typeName() string {
	var b strings.Builder
	for open := 0; ; {
		switch {
		case r.rest == "":
			r.giveUp()
			return ""
		case r.take("["):
			open++
		case r.take("]"):
			if open--; open == 0 {
				return strings.TrimPrefix(strings.ToLower(b.String()), "system.")
			}
		case r.at("("): // an attribute, as in [Parameter(Mandatory)]
			r.advance(1)
			r.statements(")", r.expression)
			b.WriteString("()")
		case r.at(`$"'{`): // an index
			r.operand()
		default:
			b.WriteString(r.advance(1))
		}
	}
}

// members reads the properties, indexes and method calls that follow a value, or the type typ.
func (r *psReader) members(value, typ string) string {
	for {
		switch {
		case r.at("["):
			r.typeName()
			value = unknown
		case !strings.HasPrefix(r.rest, "..") && r.take("."), r.take("::"), r.take("?."):
			name := strings.ToLower(r.name())
			if name == "" && r.at(`$"'(`) {
				name = strings.ToLower(r.operand())
			}
			if r.at("({") {
				r.method(typ, name)
			}
			if value != r.dir || name != "path" { // $PWD.Path is the folder
				value = unknown
			}
		default:
			return value
		}
		typ = ""
	}
}

// method reads the arguments of a call into .NET, and judges it.
func (r *psReader) method(typ, name string) {
	subject := unknown // the first argument
	if r.take("(") {
		if r.skip("\n"); r.at(`$"'(`) {
			subject = r.members(r.operand(), "")
		}
		if r.skip("\n"); !r.at(",)") {
			subject = unknown
		}
		r.statements(")", r.expression)
	} else {
		r.operand()
	}
	if v := r.dotNet(typ, name, subject); v.risk > ReadOnly {
		r.note(strings.TrimPrefix("["+typ+"]::", "[]::")+name+"(…)", v)
	}
}

// expression reads an expression or an assignment. Its value is known only for one operand, or a sum of strings.
func (r *psReader) expression() (value string) {
	var variables []string
	operands, member, operator := 0, false, false
	for r.skip(""); !r.atEnd(); r.skip("") {
		r.spend()
		switch start := r.rest; {
		case r.redirection():
		case r.at("["):
			if typ := r.typeName(); strings.HasPrefix(r.rest, "::") {
				value += r.members(unknown, typ)
			} else if oneOf("*stream*|*writer*", typ) { // converting a name to one of these opens the file
				r.note("["+typ+"]", changes("may write a file"))
			} else if r.skip("\n"); strings.HasSuffix(typ, "()") && r.keyword() {
				return unknown
			}
		case r.at(`$@"'({`):
			if r.take("$") {
				variables = append(variables, r.variableName())
				r.rest = start
			}
			part := r.operand()
			member = member || r.at(".[")
			value += r.members(part, "")
			operands++
		case r.take("="), operands == 1 && len(variables) == 1 && r.takeIn():
			r.assignment(variables, member, !operator && start[0] == '=')
			return unknown
		case r.take("++"), r.take("--"): // unlike other operators, these can end a line
			value, operator = unknown, true
			r.forgetVariables()
		case r.take("+"):
			operator = true
			r.skip("\n")
		case r.take("-"), r.at("*/%,!?:<"):
			if start[0] != '-' {
				r.advance(1)
			}
			r.name()
			r.skip("\n") // a line that ends in an operator goes on
			value, operator = unknown, true
		default:
			if r.name() == "" {
				r.advance(1)
			}
			value = unknown
		}
	}
	return value
}

// takeIn reads the "in" of a foreach loop.
func (r *psReader) takeIn() bool {
	start := r.rest
	if !strings.EqualFold(r.name(), "in") {
		r.rest = start
	}
	return r.rest != start
}

// assignment reads the right side of an assignment, whose left side names some variables. member is set if it assigns
// to a property or an element, and whole if the left side gets the value as it is.
func (r *psReader) assignment(variables []string, member, whole bool) {
	r.skip("\n")
	value := r.statement()
	if member || !whole {
		value = unknown
	}
	if member {
		r.note("an assignment", changes("sets a property, which may be a file's"))
	}
	for _, name := range variables {
		if variable, ok := strings.CutPrefix(name, "env:"); ok {
			r.setVariable(strings.ToUpper(variable), value, true)
		} else if r.vars["$"+name] = value; strings.Contains(name, ":") {
			r.note("${"+name+"} = …", changes("may write a file"))
		}
	}
}
