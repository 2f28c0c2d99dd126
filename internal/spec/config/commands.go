package config

import (
	"gopkg.in/yaml.v3"

	"remit/internal/command/shell"
)

// Commands holds rules for shell commands. The strictest that matches wins.
type Commands struct {
	Allow  []Rule `yaml:"allow" doc:"Commands that run without asking."`
	Ask    []Rule `yaml:"ask" doc:"Commands that need a person's approval."`
	Forbid []Rule `yaml:"forbid" doc:"Commands that never run."`
}

// Rule is the start of a command, such as "git push".
type Rule string

// UnmarshalYAML refuses a rule that could never match.
func (r *Rule) UnmarshalYAML(node *yaml.Node) error {
	if err := node.Decode((*string)(r)); err != nil {
		return err
	}
	return shell.Rules{Ask: []string{string(*r)}}.Validate()
}

// Rules returns the rules in the form that package shell takes.
func (c Commands) Rules() shell.Rules {
	texts := func(rules []Rule) []string {
		all := make([]string, len(rules))
		for i, rule := range rules {
			all[i] = string(rule)
		}
		return all
	}
	return shell.Rules{Allow: texts(c.Allow), Ask: texts(c.Ask), Forbid: texts(c.Forbid)}
}
