package shell

import "strings"

// parsed is a command's arguments, split as getopt would.
type parsed struct {
	flags    []flag
	operands []string
}

type flag struct{ name, value string }

// options splits arguments in which flags and operands may mix. valued lists
// the flags that take a value, separated by spaces.
func options(args []string, valued string) parsed { return split(args, valued, false) }

// leading splits arguments whose flags end at the first operand, as with a program that starts another.
func leading(args []string, valued string) parsed { return split(args, valued, true) }

func split(args []string, valued string, stop bool) (p parsed) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		next := func() string {
			i++
			if i < len(args) {
				return args[i]
			}
			return ""
		}
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			p.operands = append(p.operands, args[i+1:]...)
			return p
		case !isFlag(arg) && stop:
			p.operands = args[i:]
			return p
		case !isFlag(arg):
			p.operands = append(p.operands, arg)
		case among(name, valued) && !joined:
			p.flags = append(p.flags, flag{name, next()})
		case arg[1] == '-' || len(name) > 2 && among(name, valued):
			p.flags = append(p.flags, flag{name, value})
		default:
			for j := 1; j < len(arg); j++ {
				f := flag{name: "-" + arg[j:j+1]}
				if among(f.name, valued) {
					f.value = arg[j+1:]
					j = len(arg)
					if f.value == "" {
						f.value = next()
					}
				}
				p.flags = append(p.flags, f)
			}
		}
	}
	return p
}

func isFlag(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// values returns the value of each use of the space-separated flags.
func (p parsed) values(names string) (values []string) {
	for _, f := range p.flags {
		if among(f.name, names) {
			values = append(values, f.value)
		}
	}
	return values
}

func (p parsed) has(names string) bool { return len(p.values(names)) > 0 }

// value returns the last value given to any of the flags.
func (p parsed) value(names string) string { return last(p.values(names)) }

func first(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

func last(list []string) string { return first(from(list, len(list)-1)) }

// from returns list[n:], or nothing when the list is shorter.
func from(list []string, n int) []string { return list[max(0, min(n, len(list))):] }
