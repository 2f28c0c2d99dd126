package shell

import (
	"slices"
	"strings"
)

// wildcard reports whether s matches a pattern in which * is any text.
func wildcard(pattern, s string) bool {
	pieces := strings.Split(pattern, "*")
	if len(pieces) == 1 {
		return pattern == s
	}
	s, ok := strings.CutPrefix(s, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, s, ok = strings.Cut(s, piece)
		}
	}
	return ok && strings.HasSuffix(s, last(pieces))
}

// oneOf reports whether s matches any of the patterns that | separates.
func oneOf(patterns, s string) bool {
	for pattern := range strings.SplitSeq(patterns, "|") {
		if wildcard(pattern, s) {
			return true
		}
	}
	return false
}

// fits reports whether arguments fit a pattern, as programs.txt describes them.
func fits(pattern, args []string) bool {
	var operands []string
	for _, word := range pattern {
		if !isFlag(word) {
			operands = append(operands, word)
		} else if !hasFlag(word, args) {
			return false
		}
	}
	// at[i] is set when the pattern so far can end just before args[i].
	at := make([]bool, len(args)+1)
	at[0] = true
	for _, word := range operands {
		next := make([]bool, len(at))
		for i, arg := range args {
			// It is not known which flags take a value, so try both readings.
			value := i > 0 && isFlag(args[i-1]) && args[i-1] != "--" && !strings.Contains(args[i-1], "=")
			if at[i] && (word == "**" || isFlag(arg) || value && word != "$") {
				at[i+1] = true
			}
			next[i+1] = at[i] && !isFlag(arg) && oneOf(word, arg)
		}
		switch word {
		case "$":
			return at[len(args)]
		case "**":
		default:
			at = next
		}
	}
	return slices.Contains(at, true)
}

// hasFlag reports whether any of the flags that | separates is switched on.
func hasFlag(flags string, args []string) bool {
	for _, arg := range args {
		if arg == "--" {
			break
		}
		name, value, _ := strings.Cut(arg, "=")
		if !isFlag(arg) || value == "false" || value == "none" && name == "--dry-run" {
			continue
		}
		if oneOf(flags, name) || oneOf(flags, arg) {
			return true
		}
		if arg[1] != '-' && len(arg) <= len("-abcde") && name == arg && slices.ContainsFunc([]byte(arg[1:]), func(letter byte) bool {
			return oneOf(flags, "-"+string(letter))
		}) {
			return true
		}
	}
	return false
}
