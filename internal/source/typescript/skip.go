package typescript

import "remit/internal/source/lex"

// skipAngles returns the token after the type arguments that open at i, or i
// if there are none.
func (o *outliner) skipAngles(start int) int {
	if !o.Is(start, "<") {
		return start
	}
	for i, depth, steps := start, 0, 0; steps < 500; i, steps = o.Next(i), steps+1 {
		switch kind := o.Kind(i); {
		case kind == lex.None || kind == lex.Close || o.Is(i, ";") || depth > 24:
			return start
		case o.Is(i, "<"):
			depth++
		case o.Is(i, ">"):
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return start
}

// skipAnnotation returns the token after the `: T` at i, if there is one.
func (o *outliner) skipAnnotation(i int) int {
	if o.Is(i, ":") {
		return o.skipType(i + 1)
	}
	return i
}

// skipType returns the token after the type that starts at i.
func (o *outliner) skipType(i int) int {
	for conditionals := 0; ; i++ {
		i = o.skipPrefixes(i)
		if kind := o.Kind(i); kind == lex.None || kind == lex.Close || kind == lex.Punct {
			return i
		}
		isParameters := o.Is(i, "(") && o.holdsParameters(i)
		for o.Kind(i) == lex.Text && o.Is(i+1, "{") && o.At(int(o.Tokens[i].End)-1) == '$' {
			i = o.Next(i + 1)
		}
		if o.Is(i, "import") {
			i++
		}
		for i = o.Next(i); !o.First(i); {
			if o.Is(i, "[") {
				i = o.Next(i)
			} else if end := o.skipAngles(i); end > i {
				i = end
			} else {
				break
			}
		}
		switch {
		case o.Is(i, "?"):
			conditionals++
		case o.Is(i, ":") && conditionals > 0:
			conditionals--
		case o.Is(i, "=>") && isParameters, o.Is(i, "."), o.Is(i, "|"), o.Is(i, "&"):
		case (o.Is(i, "extends") || o.Is(i, "is")) && !o.First(i):
		default:
			return i
		}
	}
}

func (o *outliner) skipPrefixes(i int) int {
	for {
		switch string(o.Bytes(i)) {
		case "|", "&", "-", "typeof", "keyof", "readonly", "unique", "infer", "new", "abstract", "asserts":
			i++
		default:
			return o.skipAngles(i)
		}
	}
}

// holdsParameters tells `(a: A) =>` from a type in parentheses.
func (o *outliner) holdsParameters(open int) bool {
	second := o.Next(open + 1)
	return o.Is(open+1, ")") || o.Is(open+1, "...") || o.Is(second, ":") || o.Is(second, "?") || o.Is(second, ",") || o.Is(second, ")")
}

// skipExpression returns the comma or semicolon after the expression at i, or
// the token before which a semicolon is implied.
func (o *outliner) skipExpression(i int) int {
	for start := i; o.Kind(i) != lex.None && o.Kind(i) != lex.Close && !o.Is(i, ";") && !o.Is(i, ","); {
		if i > start && o.First(i) && o.startsStatement(i) {
			break
		}
		// Type arguments hold commas, and unlike a comparison they touch their name.
		if o.Is(i, "<") && i > 0 && (o.Tokens[i-1].End == o.Tokens[i].Start || expectsOperand(o.File, i-1)) {
			i = max(o.skipAngles(i), i+1)
		} else {
			i = o.Next(i)
		}
	}
	return i
}

func (o *outliner) startsStatement(i int) bool {
	switch string(o.Bytes(i)) {
	case "in", "instanceof", "as", "satisfies", "<", ">":
		return false
	}
	begins := o.Kind(i) == lex.Word || o.Is(i, "@") || o.Kind(i) == lex.String && o.Bytes(i)[0] != '`'
	return begins && (o.Is(i-1, ">") || o.Is(i-1, "void") || !expectsOperand(o.File, i-1))
}

func (o *outliner) skipDecorators(i int) int {
	for o.Is(i, "@") {
		for i++; o.Is(i+1, "."); {
			i += 2
		}
		if i = o.skipAngles(o.Next(i)); o.Is(i, "(") {
			i = o.Next(i)
		}
	}
	return i
}
