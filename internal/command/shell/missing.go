package shell

import (
	"os/exec"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Missing returns the programs that a command line names and PATH lacks. It
// returns none for a line that may set a PATH of its own, or cannot be read.
func Missing(command string) (missing []string) {
	file, err := parse(command)
	if err != nil {
		return nil
	}
	sure := !strings.Contains(command, " PATH=") && !strings.HasPrefix(command, "PATH=")
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			sure = false
		case *syntax.CallExpr:
			if len(node.Args) == 0 {
				continue
			}
			switch name := node.Args[0].Lit(); {
			case among(name, ". source eval"):
				sure = false
			case name == "" || strings.Contains(name, "/") || slices.Contains(missing, name):
			case among(name, ": [ cd command echo exec exit false popd printf pushd read set shopt test trap true type ulimit umask unset wait"):
			default:
				if _, err := exec.LookPath(name); err != nil {
					missing = append(missing, name)
				}
			}
		}
	}
	if !sure {
		return nil
	}
	return missing
}
