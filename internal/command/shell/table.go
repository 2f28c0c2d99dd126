package shell

import (
	_ "embed" // for programs.txt
	"strings"
)

//go:embed programs.txt
var programs string

// lookUp judges a command by the first line of programs.txt that matches it. It scans the text directly, which is
// cheaper than building an index in a process that judges one command line.
func lookUp(args []string) (verdict, bool) {
	selected := false
	for line := range strings.Lines(programs) {
		switch {
		case line[0] == '#' || line[0] == '\n':
		case line[0] != ' ':
			more, continued := strings.CutPrefix(line, "+")
			selected = continued && selected || strings.Contains(more, args[0]) && among(args[0], more)
		case selected:
			rule, reason, _ := strings.Cut(line, " # ")
			words := strings.Fields(rule)
			if words[0] == "verbs" {
				if v, ok := onlyLooks(args[1:]); ok {
					return v, true
				}
			} else if fits(words[1:], args[1:]) {
				return unlessOnlyShown(args[0], args[1:], classify(words[0], strings.TrimSpace(reason))), true
			}
		}
	}
	return verdict{}, false
}

const changesMachine = "changes this machine beyond the project"

// classify returns the verdict for one of the table's classes.
func classify(class, reason string) (v verdict) {
	switch class {
	case "read":
		v = reads()
	case "change":
		v = changes("may change files")
	case "history":
		v = verdict{risk: Mutating, reason: "brings content from existing commits", history: true}
	case "discard":
		v = verdict{risk: Destructive, reason: "discards uncommitted changes", history: true}
	case "outward":
		v = sends("changes something on another machine")
	case "machine":
		v = destroys(changesMachine)
	default:
		v = destroys("discards data")
	}
	if reason != "" {
		v.reason = reason
	}
	return v
}
