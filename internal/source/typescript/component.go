package typescript

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"remit/internal/source/lang"
	"remit/internal/source/lex"
	"remit/internal/source/syntax"
	"remit/internal/text/lazy"
)

// isComponent reports whether a file is markup with scripts in it.
func isComponent(file string) bool {
	extension := path.Ext(file)
	return extension == ".vue" || extension == ".svelte" || extension == ".astro"
}

// block is a part of a component that is not markup.
type block struct {
	start, end int
	comment    bool
	unclosed   bool
	lang       string // of a script: ts, tsx, or none
	src        string // the file that a script's tag names
}

const attributesPattern = `((?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?)>`

var (
	// A script's tag starts a line or follows another tag. Elsewhere it is text, as in {@html "<script>"}.
	blockStart  = lazy.Regexp(`(?m)<!--|(?:^\x{FEFF}?|>)[ \t]*<(script|style)` + attributesPattern + `|\{#await\s+(import\([^()]*\))`)
	attribute   = lazy.Regexp(`([\w:-]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s"']+))?`)
	frontmatter = lazy.Regexp(`(?s)\A(?:\s|\x{FEFF}|<!--.*?-->)*---`)
	fence       = lazy.Regexp(`(?m)^[ \t]*---[ \t\r]*$|---[ \t\r]*(?:\z|\n\s*<)`)
)

// blocks finds a component's scripts and comments.
func blocks(file string, src []byte) (found []block) {
	at, isAstro := 0, path.Ext(file) == ".astro"
	if opening := frontmatter().FindIndex(src); isAstro && opening != nil {
		closing := fence().FindIndex(src[opening[1]:])
		if closing == nil {
			return []block{{start: opening[1], end: len(src), unclosed: true}}
		}
		at = opening[1] + closing[0]
		found = append(found, block{start: opening[1], end: at})
	}
	for {
		m := blockStart().FindSubmatchIndex(src[at:])
		if m == nil {
			return found
		}
		group := func(n int) string { return string(src[at+max(m[2*n], 0) : at+max(m[2*n+1], 0)]) }
		b, tag, attributes := block{start: at + m[1]}, group(1), attributesOf(group(2))
		until := func(closer string) int {
			if n := bytes.Index(src[b.start:], []byte(closer)); n >= 0 {
				return b.start + n
			}
			b.unclosed = true
			return len(src)
		}
		switch {
		case group(3) != "":
			b.start, b.end = at+m[6], at+m[7]
		case tag == "":
			b.end, b.start, b.comment = min(until("-->")+len("-->"), len(src)), at+m[0], true
		case strings.HasSuffix(group(2), "/"):
			b.end = b.start
		default:
			b.end = until("</" + tag)
		}
		b.lang, b.src, at = attributes["lang"], attributes["src"], b.end
		_, inline := attributes["is:inline"] // Astro leaves such a script to the browser
		if kind := attributes["type"]; tag != "style" && !inline && (kind == "" || kind == "module" || strings.HasSuffix(kind, "script")) {
			found = append(found, b)
		}
	}
}

func attributesOf(text string) map[string]string {
	all := map[string]string{}
	for _, m := range attribute().FindAllStringSubmatch(text, -1) {
		all[m[1]] = strings.Trim(m[2], `"'`)
	}
	return all
}

// component lexes the scripts where they stand, so that lines and offsets are those of the file.
func (l *lexer) component() {
	src := l.Src
	for _, b := range blocks(l.Path, src) {
		if b.comment {
			l.Comments = append(l.Comments, lex.Comment{Start: b.start, End: b.end})
		} else {
			l.Src, l.jsx = src[:b.end], strings.HasSuffix(b.lang, "sx")
			l.Newline()
			l.code(b.start, -1)
			l.Src = src
		}
		if b.unclosed {
			l.Fail(b.start, "the script or comment is never closed")
		}
	}
}

// scriptFiles returns the files that a component's script tags name.
func scriptFiles(f *lex.File) (refs []lang.Ref) {
	for _, b := range blocks(f.Path, f.Src) {
		if isRelative(b.src) || strings.HasPrefix(b.src, "@") || strings.HasPrefix(b.src, "~") {
			refs = append(refs, lang.Ref{Specifier: b.src, Line: f.LineAt(b.start)})
		}
	}
	return refs
}

// Program returns the grammar of a file, and the text for it to parse. A component's markup is blanked.
func Program(file string, src []byte) (syntax.Grammar, []byte) {
	if !isComponent(file) {
		return syntax.For(file), src
	}
	grammar, program := syntax.TypeScript, slices.Clone(src)
	for i, c := range program {
		if c != '\n' {
			program[i] = ' '
		}
	}
	for _, b := range blocks(file, src) {
		if b.comment {
			continue
		}
		if copy(program[b.start:], src[b.start:b.end]); b.end < len(src) && src[b.end] != '\n' {
			program[b.end] = ';'
		}
		if strings.HasSuffix(b.lang, "sx") {
			grammar = syntax.TSX
		}
	}
	return grammar, program
}
