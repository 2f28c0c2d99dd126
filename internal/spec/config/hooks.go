package config

import (
	"path"
	"slices"
)

// Hooks holds the settings for agents' own tools.
type Hooks struct {
	Sandbox       bool     `yaml:"sandbox" doc:"Run an agent's own shell commands through remit exec, where its client lets a hook rewrite them."`
	StopChecks    *bool    `yaml:"stop_checks" doc:"false lets an agent stop without the intent's checks being run."`
	StopRetries   *int     `yaml:"stop_retries" doc:"How often an agent is sent back to failing checks before the person is told. The default is 2."`
	ReadOnlyTools []string `yaml:"read_only_tools" doc:"Tools that change no file here, by the client's name for them; * stands for any text. Around any other tool that remit does not know, it compares the files."`
}

// ReadOnly reports whether a person has declared that a tool changes no file.
func (h Hooks) ReadOnly(tool string) bool {
	return slices.ContainsFunc(h.ReadOnlyTools, func(pattern string) bool {
		matched, _ := path.Match(pattern, tool) // a malformed pattern matches nothing, so the tool is compared
		return matched
	})
}

// ChecksAtStop reports whether checks run when an agent ends its turn.
func (h Hooks) ChecksAtStop() bool { return h.StopChecks == nil || *h.StopChecks }

// Retries returns how often an agent that tries to stop is sent back to failing checks.
func (h Hooks) Retries() int {
	if h.StopRetries == nil {
		return 2
	}
	return *h.StopRetries
}
