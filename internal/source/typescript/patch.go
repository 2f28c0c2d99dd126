package typescript

import "remit/internal/source/lex"

// patch overwrites, in a copy of the lexed source, the valid syntax that the
// grammar is known to reject. None of it declares a symbol.
func patch(f *lex.File, src []byte) []byte {
	fill := func(from, to int, with byte) {
		for i := f.Tokens[from].Start; i < f.Tokens[min(to, len(f.Tokens)-1)].End; i++ {
			if src[i] != '\n' {
				src[i] = with
			}
		}
	}
	for i, t := range f.Tokens {
		switch {
		case f.Is(i, "import") || f.Is(i, "export"):
			if ref, at := call(f, i); at >= 0 && ref.TypeOnly {
				fill(i, f.Partner(i+1), '_')
			} else if _, at := statement(f, i); at >= 0 {
				if f.Is(at+1, "with") && f.Is(at+2, "{") {
					at = f.Partner(at + 2)
				}
				fill(i, at, ' ')
			}
		case (f.Is(i, "in") || f.Is(i, "out")) && f.Kind(i+1) == lex.Word && (f.Is(i-1, "<") || f.Is(i-1, ",") || f.Is(i, "out") && f.Is(i-1, "in")):
			fill(i, i, ' ')
		case f.Is(i, "<") && t.Kind == lex.Punct && t.First && f.At(int(t.Start)-1) <= ' ' && i > 0 && src[t.Start-1] != '\n':
			// A generic call signature on the line after another member.
			if f.Is(i-1, ">") || f.Is(i-1, "void") || !expectsOperand(f, i-1) {
				src[t.Start-1] = ';'
			}
		}
	}
	return src
}
