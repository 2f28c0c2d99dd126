package python

import (
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
)

// Scan implements lang.Language. A Ref's Specifier is the module, with its
// leading dots, and its Name is what `from` takes out of it.
func (Language) Scan(f *lex.File) (scan lang.Scan) {
	const none = 1 << 30
	checking, function := none, none // the indentation of the block that is open
	statements(f, func(from, to, indent int) {
		if indent <= checking {
			checking = none
			if isTypeChecking(f, from, to) {
				checking = indent
			}
		}
		if indent <= function {
			function = none
			if f.Is(from, "def") || f.Is(from, "async") && f.Is(from+1, "def") {
				function = indent
			}
		}
		add := func(at int, module, name string) {
			if module != "" {
				scan.Refs = append(scan.Refs, lang.Ref{Specifier: module, Name: name, Line: f.Line(at),
					TypeOnly: checking != none || strings.HasSuffix(f.Path, ".pyi"), Lazy: function != none})
			}
		}
		for i := from; i < to; i++ {
			switch string(f.Bytes(i)) {
			case "from":
				i = fromImport(f, i, to, add)
			case "import":
				for at, more := i, true; more && i+1 < to; more = f.Is(i, ",") {
					var module string
					if module, i = f.Dotted(i + 1); f.Is(i, "as") {
						i += 2
					}
					add(at, module, "")
				}
			case "extend_path", "declare_namespace":
				scan.Offers = []lang.Ref{{Name: "namespace"}} // other projects may add modules to this package
			case "import_module", "__import__":
				if module := f.Unquote(i + 2); f.Is(i+1, "(") && f.Is(i+3, ")") && isModuleName(module) {
					add(i, module, "")
				}
			}
		}
	})
	return scan
}

func isModuleName(s string) bool {
	return !strings.HasPrefix(s, ".") && !strings.ContainsFunc(s, func(r rune) bool { return r != '.' && r < 0x80 && !lex.IsWord(byte(r)) })
}

func isTypeChecking(f *lex.File, from, to int) bool {
	if !f.Is(from, "if") && !f.Is(from, "elif") {
		return false
	}
	name := from + 1
	if f.Is(name+1, ".") {
		name += 2
	}
	return name < to && f.Is(name, "TYPE_CHECKING") && f.Is(name+1, ":")
}

// fromImport reads `from m import a, b as c`, and returns its last token. The
// `from` may also be that of a yield or a raise.
func fromImport(f *lex.File, start, to int, add func(at int, module, name string)) int {
	i := start + 1
	for f.Is(i, ".") {
		i++
	}
	module := strings.Repeat(".", i-start-1)
	if !f.Is(i, "import") {
		var name string
		name, i = f.Dotted(i)
		module += name
	}
	if i >= to || !f.Is(i, "import") {
		return start
	}
	for i++; i < to && !f.Is(i, ";"); i++ {
		if f.Is(i, "*") || f.Kind(i) == lex.Word && !f.Is(i, "as") && !f.Is(i-1, "as") {
			add(start, module, f.Text(i))
		}
	}
	return i
}
