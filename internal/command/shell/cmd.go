package shell

import (
	"slices"
	"strings"

	"remit/internal/text/lazy"
)

var (
	cmdToken    = lazy.Regexp(`\d?>&\d|\d?>>?|[&|()<\n]+|(?:"[^"]*"?|\^.|[^\s"&|()<>])+`)
	cmdVariable = lazy.Regexp(`%[^%\s]+%|%+~?\w|![^!\s]+!`)
)

// cmdWords splits a command line as cmd.exe does. An operator is a word of its own.
func cmdWords(line string) []string {
	words := cmdToken().FindAllString(line, -1)
	for i, word := range words {
		words[i] = strings.NewReplacer(`"`, "", "^", "").Replace(cmdVariable().ReplaceAllString(word, unknown))
	}
	return words
}

// startsCmd follows the plain commands that cmd.exe is given. Its syntax has more than remit reads, so the line never
// counts as read-only.
func (w *walker) startsCmd(args []string) verdict {
	// Git Bash needs the slash doubled.
	i := slices.IndexFunc(args, func(arg string) bool { return among(strings.ToLower(arg), "/c /k //c //k") })
	if i < 0 {
		return unreadable()
	}
	line := slices.Clone(args[i+1:])
	for i, arg := range line {
		if len(line) > 1 && strings.Contains(arg, " ") {
			line[i] = `"` + arg + `"`
		}
	}
	v := changes("runs commands that may change files")
	w.subshell(func() {
		var command []string
		for words := append(cmdWords(strings.Join(line, " ")), "&"); len(words) > 0; words = words[1:] {
			switch word := words[0]; {
			case word == "" || strings.Contains(word, ">&"):
			case strings.HasSuffix(word, ">") && len(words) > 2:
				words = words[1:]
				v = v.or(w.onItems(words[:1], w.write))
			case strings.Trim(word, "&|()<\n") == "":
				w.cmdCommand(command)
				command = nil
			default:
				command = append(command, word)
			}
		}
	})
	return v
}

func (w *walker) cmdCommand(words []string) {
	for len(words) > 0 {
		name := strings.ToLower(strings.TrimPrefix(words[0], "@"))
		switch {
		case among(name, "call else do"):
			words = words[1:]
		case name == "if": // each form of condition has one word after any of these
			for words = words[1:]; among(strings.ToLower(first(words)), "/i not exist defined errorlevel"); {
				words = words[1:]
			}
			words = from(words, 1)
		case among(name, "del erase rd rmdir copy move ren cd md type dir"):
			var args []psArg
			for _, word := range words[1:] {
				if isSwitch := strings.HasPrefix(word, "/") && len(word) <= len("/s/q"); !isSwitch {
					args = append(args, psArg{values: []string{word}})
				}
			}
			w.psCommand(name, args) // PowerShell has the same names for these
			return
		default:
			w.subshell(func() { w.call(append([]string{w.psPath(name)}, words[1:]...)) })
			return
		}
	}
}
