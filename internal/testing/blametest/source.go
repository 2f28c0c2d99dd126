package blametest

import (
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// packages are the parts of the standard library that the simulation draws on.
const packages = `archive/tar archive/zip bufio compress/flate compress/gzip database/sql debug/dwarf debug/elf encoding/asn1
encoding/csv encoding/gob encoding/xml flag go/printer html/template image/gif image/jpeg image/png mime/multipart
net/mail net/rpc net/smtp net/textproto regexp/syntax text/tabwriter text/template`

type line struct{ text, author string }

type file []line

func (f file) text() string {
	var text strings.Builder
	for _, l := range f {
		text.WriteString(l.text + "\n")
	}
	return text.String()
}

// by returns the same lines with another author.
func (f file) by(author string) file {
	written := slices.Clone(f)
	for i := range written {
		written[i].author = author
	}
	return written
}

// A span is whole lines, from one index up to another.
type span struct{ from, to int }

// outline returns the functions and the statements that have their lines to themselves.
func (f file) outline() (functions, statements []span) {
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, "", f.text(), parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil, nil
	}
	add := func(to *[]span, start, end token.Pos) {
		a, b := positions.PositionFor(start, false), positions.PositionFor(end, false)
		if strings.TrimSpace(f[a.Line-1].text[:a.Column-1]) == "" && b.Column > len(f[b.Line-1].text) {
			*to = append(*to, span{a.Line - 1, b.Line})
		}
	}
	ast.Inspect(syntax, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			if node.Doc != nil {
				add(&functions, node.Doc.Pos(), node.End())
			} else {
				add(&functions, node.Pos(), node.End())
			}
		case *ast.BlockStmt:
			for _, each := range node.List {
				switch each.(type) {
				case *ast.CaseClause, *ast.CommClause:
				default:
					add(&statements, each.Pos(), each.End())
				}
			}
		}
		return true
	})
	return functions, statements
}

// formatted returns the file as gofmt leaves it. A line's author is the one of
// its first character. If more than white space would change, it reports false.
func (f file) formatted() (file, bool) {
	out, err := format.Source([]byte(f.text()))
	bare := func(text string) string { return strings.Join(strings.Fields(text), "") }
	if err != nil || bare(string(out)) != bare(f.text()) {
		return nil, false
	}
	var authors []string
	for _, l := range f {
		authors = append(authors, slices.Repeat([]string{l.author}, len(bare(l.text)))...)
	}
	result := fileOf(out)
	for i, l := range result {
		if n := len(bare(l.text)); n > 0 {
			result[i].author, authors = authors[0], authors[n:]
		}
	}
	return result, true
}

func fileOf(text []byte) (f file) {
	for each := range strings.Lines(string(text)) {
		f = append(f, line{strings.TrimSuffix(each, "\n"), originalAuthor})
	}
	return f
}

// snippets holds the code that agents and people write. Each piece is used once, so
// two authors write the same line only where the library itself repeats it.
type snippets struct{ functions, statements, oneLiners []file }

func draw(from *[]file) file {
	piece := (*from)[0]
	*from = (*from)[1:]
	return piece
}

// loadSource returns some files to start from, and cuts the others into snippets.
func loadSource(t testing.TB, random *rand.Rand, files int) (starting []file, s *snippets) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	var paths []string
	for name := range strings.FieldsSeq(packages) {
		found, _ := filepath.Glob(filepath.Join(strings.TrimSpace(string(root)), "src", name, "*.go")) // the pattern is well formed
		paths = append(paths, slices.DeleteFunc(found, func(path string) bool { return strings.HasSuffix(path, "_test.go") })...)
	}
	random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
	s = &snippets{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(data), "DO NOT EDIT.") { // generated, so written by nobody
			continue
		}
		f := fileOf(data)
		functions, statements := f.outline()
		if _, formats := f.formatted(); len(starting) < files && len(functions) >= 5 && len(f) <= 600 && formats {
			starting = append(starting, f)
			continue
		}
		for i, function := range functions {
			if i%2 == 0 && function.to-function.from <= 80 {
				s.functions = append(s.functions, f[function.from:function.to])
				continue
			}
			taken := make([]bool, len(f))
			for _, each := range statements {
				if n := each.to - each.from; each.from > function.from && each.to < function.to && n <= 12 && !taken[each.from] {
					copy(taken[each.from:], slices.Repeat([]bool{true}, n))
					if n == 1 && random.IntN(3) == 0 {
						s.oneLiners = append(s.oneLiners, f[each.from:each.to])
					} else {
						s.statements = append(s.statements, f[each.from:each.to])
					}
				}
			}
		}
	}
	for _, pieces := range [][]file{s.functions, s.statements, s.oneLiners} {
		random.Shuffle(len(pieces), func(i, j int) { pieces[i], pieces[j] = pieces[j], pieces[i] })
	}
	return starting, s
}
