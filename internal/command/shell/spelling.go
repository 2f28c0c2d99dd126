package shell

import (
	_ "embed" // for options.txt
	"slices"
	"strings"
)

//go:embed options.txt
var optionTable string

// option is one option of a program. Either of its names may be empty.
type option struct {
	short, long string
	valued      bool
}

// grammar is what options.txt says of one program.
type grammar struct {
	options []option
	leading bool // options end at the first operand
}

func grammarOf(name string) (g grammar) {
	for line := range strings.Lines(optionTable) {
		names, list, _ := strings.Cut(line, ":")
		if line[0] == '#' || !strings.Contains(names, name) || !among(name, names) {
			continue
		}
		for word := range strings.FieldsSeq(list) {
			if word == "+" {
				g.leading = true
				continue
			}
			var o option
			word, o.valued = strings.CutSuffix(word, "=")
			for spelling := range strings.SplitSeq(word, "|") {
				if strings.HasPrefix(spelling, "--") {
					o.long = spelling
				} else {
					o.short = spelling
				}
			}
			g.options = append(g.options, o)
		}
	}
	return g
}

// long finds the option that a long name, or an unambiguous start of one, means.
func (g grammar) long(name string) (option, bool) {
	var found []option
	for _, o := range g.options {
		if o.long == name {
			return o, true
		}
		if strings.HasPrefix(o.long, name) {
			found = append(found, o)
		}
	}
	if len(found) != 1 {
		return option{}, false
	}
	return found[0], true
}

// spelledOut rewrites a program's arguments as the program reads them, so that no rule has to know other spellings.
// Long options are whole, bundles are split, a value is joined to its option and so cannot pass for a flag, and an
// option that a later --no-… cancels is gone. The arguments of a program that options.txt lacks stay as they are.
func spelledOut(name string, args []string) []string {
	g := grammarOf(name)
	if len(g.options) == 0 {
		return args
	}
	splitsBundles := slices.ContainsFunc(g.options, func(o option) bool { return o.short != "" }) || strings.HasPrefix(name, "git-")
	s := speller{grammar: g, rest: args}
	for len(s.rest) > 0 {
		if arg := s.rest[0]; arg == "--" || g.leading && !isFlag(arg) {
			break
		}
		switch arg := s.next(); {
		case strings.HasPrefix(arg, "--"):
			s.longOption(arg)
		case isFlag(arg) && splitsBundles && known(arg):
			s.bundle(arg)
		default:
			s.done = append(s.done, arg)
		}
	}
	return append(s.done, s.rest...)
}

// speller moves arguments from rest to done.
type speller struct {
	grammar
	done, rest []string
}

func (s *speller) next() string {
	arg := first(s.rest)
	s.rest = from(s.rest, 1)
	return arg
}

func (s *speller) longOption(arg string) {
	name, value, joined := strings.Cut(arg, "=")
	o, ok := s.long(name)
	switch {
	case ok && joined:
		s.done = append(s.done, o.long+"="+value)
	case ok && o.valued:
		s.done = append(s.done, o.long+"="+s.next())
	case ok:
		s.done = append(s.done, o.long)
	default:
		if positive, negated := strings.CutPrefix(name, "--no-"); negated {
			s.cancel("--" + positive)
		}
		s.done = append(s.done, arg)
	}
}

// cancel drops the earlier uses of an option.
func (s *speller) cancel(name string) {
	if o, ok := s.long(name); ok {
		s.done = slices.DeleteFunc(s.done, func(arg string) bool {
			return arg == o.long || strings.HasPrefix(arg, o.long+"=") || o.short != "" && arg == o.short
		})
	}
}

func (s *speller) bundle(arg string) {
	for i := 1; i < len(arg); i++ {
		short := "-" + arg[i:i+1]
		at := slices.IndexFunc(s.options, func(o option) bool { return o.short == short && o.valued })
		if at < 0 {
			if short != "--" {
				s.done = append(s.done, short)
			}
			continue
		}
		value := arg[i+1:]
		if value == "" {
			value = s.next()
		}
		if long := s.options[at].long; long != "" {
			s.done = append(s.done, long+"="+value)
		} else {
			s.done = append(s.done, short, strings.TrimLeft(value, "-"))
		}
		return
	}
}
