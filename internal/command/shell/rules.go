package shell

import (
	"fmt"
	"slices"
	"strings"
)

// Rules are a project's own additions to the judgement of commands. A rule is
// the start of a command, such as "git push" or "npm run deploy:*".
type Rules struct {
	Allow  []string `yaml:"allow" json:"allow,omitempty"`
	Ask    []string `yaml:"ask" json:"ask,omitempty"`
	Forbid []string `yaml:"forbid" json:"forbid,omitempty"`
}

// Validate names the first rule that could never match.
func (r Rules) Validate() error {
	for _, rule := range slices.Concat(r.Allow, r.Ask, r.Forbid) {
		words := strings.Fields(rule)
		switch {
		case len(words) == 0 || isFlag(words[0]):
			return fmt.Errorf("the command rule %q must start with a program's name", rule)
		case strings.ContainsAny(rule, `;&<>()"'`+"`") || slices.Contains(words, "|") || slices.Contains(words, "||"):
			return fmt.Errorf("the command rule %q must be the plain words of one command, such as \"git push\"", rule)
		}
	}
	return nil
}

// Action is what to do with a command. A greater value is stricter.
type Action int

// The actions, from the most lenient to the strictest.
const (
	Allow Action = iota
	Ask
	Forbid
)

func (a Action) String() string { return [...]string{"allow", "ask", "forbid"}[a] }

// MarshalText gives the action's name.
func (a Action) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// Decision is an action and the sentence that explains it.
type Decision struct {
	Action Action `json:"action"`
	Reason string `json:"reason"`
}

// Decide applies an autonomy level ("supervised", "cautious" or "autonomous";
// anything else counts as cautious) and the rules to each step, and returns the
// strictest outcome.
func (a *Analysis) Decide(autonomy string, rules Rules) Decision {
	if a.PersonOnly != "" {
		return Decision{Forbid, fmt.Sprintf("`%s` is for a person to run, not an agent.", a.PersonOnly)}
	}
	decision, risk := Decision{Allow, "The command only reads."}, ReadOnly
	for _, step := range a.Steps {
		d := step.decide(autonomy, rules)
		if d.Action > decision.Action || d.Action == decision.Action && step.Risk > risk {
			decision, risk = d, step.Risk
		}
	}
	return decision
}

func (s Step) decide(autonomy string, rules Rules) Decision {
	if i := slices.IndexFunc(rules.Forbid, s.caughtBy); i >= 0 {
		return Decision{Forbid, fmt.Sprintf("`%s` matches the forbid rule %q.", s.Text, rules.Forbid[i])}
	}
	if i := slices.IndexFunc(rules.Ask, s.caughtBy); i >= 0 {
		return Decision{Ask, fmt.Sprintf("`%s` matches the ask rule %q.", s.Text, rules.Ask[i])}
	}
	if i := slices.IndexFunc(rules.Allow, s.allowedBy); i >= 0 {
		return Decision{Allow, fmt.Sprintf("`%s` matches the allow rule %q.", s.Text, rules.Allow[i])}
	}
	asks := s.Risk >= Destructive || s.History && !s.routine
	switch autonomy {
	case "supervised":
		asks = s.Risk >= Mutating
	case "autonomous":
		asks = s.Risk >= Outward
	}
	d := Decision{Allow, fmt.Sprintf("`%s` %s.", s.Text, s.Reason)}
	if asks && !s.wrapper {
		d.Action = Ask
	}
	return d
}

// caughtBy matches generously, as a restriction must: the rule's flags may
// stand anywhere, and other words may come between its later ones.
func (s Step) caughtBy(rule string) bool {
	words := strings.Fields(rule)
	if len(s.args) == 0 || len(words) == 0 || !oneOf(program(words[0]), s.args[0]) && !among(program(words[0]), s.aliases) {
		return false
	}
	var pattern []string
	anchored := false
	for _, word := range words[1:] {
		switch {
		case word == "*":
		case isFlag(word):
			pattern = append(pattern, spellings(word)...)
		case anchored || strings.ContainsAny(word, "*/."):
			pattern = append(pattern, "**", word)
		default:
			pattern, anchored = append(pattern, word), true
		}
	}
	return fits(pattern, s.args[1:]) || fits(pattern, spelledOutCommand(s.args))
}

// spelledOutCommand returns a command's arguments as its program reads them.
func spelledOutCommand(args []string) []string {
	if command := gitCommand(args[1:]).operands; args[0] == "git" && len(command) > 0 {
		return append(command[:1:1], spelledOut("git-"+command[0], command[1:])...)
	}
	return spelledOut(args[0], args[1:])
}

// spellings returns patterns for the flags in one word of a rule, so that
// "-rf" also catches "-f --recursive".
func spellings(word string) []string {
	flags := []string{word}
	if word[1] != '-' && len(word) <= len("-abc") && !strings.ContainsAny(word, "*|") {
		flags = nil
		for _, letter := range word[1:] {
			flags = append(flags, "-"+string(letter))
		}
	}
	for i, name := range flags {
		for _, same := range []string{"-f|--force|--force-*", "-r|-R|--recursive"} {
			if name != "--force-*" && slices.Contains(strings.Split(same, "|"), name) {
				flags[i] = same
			}
		}
	}
	return flags
}

// allowedBy matches strictly, as a permission must: word for word from the
// start. A rule that spells out a wrapper and the program behind it, such as
// "sudo apt-get install", covers both.
func (s Step) allowedBy(rule string) bool {
	words := strings.Fields(rule)
	if len(words) > 1 && last(words) == "*" {
		words = words[:len(words)-1]
	}
	starts := func(args []string) bool {
		return len(words) > 0 && len(args) >= len(words) && (oneOf(program(words[0]), args[0]) || among(program(words[0]), s.aliases)) &&
			slices.EqualFunc(words[1:], args[1:len(words)], func(word, arg string) bool { return known(arg) && oneOf(word, arg) })
	}
	wrappers := len(s.outer) - len(s.args)
	behind := wrappers > 0 && len(s.args) > 0 && slices.Equal(s.outer[wrappers+1:], s.args[1:])
	return starts(s.args) || behind && len(words) > wrappers && starts(s.outer)
}
