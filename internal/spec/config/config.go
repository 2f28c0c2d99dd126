// Package config reads .orchestration/config.yaml. Each section that belongs to
// one feature has a file of its own here.
package config

import (
	"time"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// File is the config's path from the workspace root.
const File = ".orchestration/config.yaml"

const version = 1

// Autonomy says how much an agent may do without asking.
type Autonomy string

// The autonomy levels, strictest first.
const (
	Supervised Autonomy = "supervised"
	Cautious   Autonomy = "cautious"
	Autonomous Autonomy = "autonomous"
)

// Mode says whether the gate refuses, or only records and warns.
type Mode string

// The modes.
const (
	Enforce Mode = "enforce"
	Observe Mode = "observe"
)

// Config is the whole file, with defaults filled in.
type Config struct {
	Version       int              `yaml:"version" doc:"The version of this format."`
	Autonomy      Autonomy         `yaml:"autonomy" enum:"supervised,cautious,autonomous" doc:"How much an agent may do without asking."`
	Mode          Mode             `yaml:"mode" enum:"enforce,observe" doc:"observe records and warns where enforce refuses."`
	DefaultIntent string           `yaml:"default_intent" doc:"The intent under which a change is made when none is selected."`
	Proof         Proof            `yaml:"proof" enum:"off,report,require" doc:"report shows the evidence that a change is tested; require fails a change without it."`
	Verify        Verify           `yaml:"verify" doc:"The commands that prove an intent done."`
	Secrets       []string         `yaml:"secrets" doc:"More secrets files, in gitignore syntax; !pattern takes one off the list."`
	Approvals     Approvals        `yaml:"approvals" doc:"How a person is asked."`
	Commands      Commands         `yaml:"commands" doc:"Rules for shell commands."`
	Sandbox       Sandbox          `yaml:"sandbox" doc:"How commands are confined."`
	Agents        map[string]Agent `yaml:"agents" doc:"Agent CLIs that tasks can run, by name."`
	Tasks         Tasks            `yaml:"tasks" doc:"How delegated tasks run."`
	Hooks         Hooks            `yaml:"hooks" doc:"How agents' own tools are governed."`
	Notify        Notify           `yaml:"notify" doc:"Where to send a notification when a person is needed."`
}

// Approvals holds the settings for asking a person.
type Approvals struct {
	Expire      time.Duration `yaml:"expire" doc:"How long a request, and then its approval, stays valid."`
	InClient    bool          `yaml:"in_client" doc:"Ask in the MCP client, if it can show a question."`
	OpenBrowser bool          `yaml:"open_browser" doc:"Open the approval page when a client cannot ask."`
}

// Default returns the config of a repository that has no config file.
func Default() *Config {
	return &Config{
		Version:   version,
		Autonomy:  Cautious,
		Mode:      Enforce,
		Proof:     ProofReport,
		Approvals: Approvals{Expire: 24 * time.Hour, InClient: true, OpenBrowser: true},
		Tasks:     defaultTasks(),
	}
}

// Parse reads the file's content.
func Parse(data []byte) (*Config, error) {
	node, err := yamlfile.Parse(File, data)
	if err != nil {
		return nil, err
	}
	if err := yamlfile.CheckVersion(File, node, version); err != nil {
		return nil, err
	}
	c := Default()
	if err := yamlfile.Decode(File, node, c); err != nil {
		return nil, err
	}
	if c.Approvals.Expire <= 0 {
		return nil, fault.InFile(File, lineOf(node, "approvals"), "approvals.expire must be a positive duration")
	}
	if err := c.checkVerify(node); err != nil {
		return nil, err
	}
	if err := c.checkAgents(node); err != nil {
		return nil, err
	}
	if err := c.checkNotify(node); err != nil {
		return nil, err
	}
	return c, nil
}

func lineOf(node *yaml.Node, key string) int {
	for _, pair := range yamlfile.Pairs(node) {
		if pair.Key.Value == key {
			return pair.Key.Line
		}
	}
	return 0
}
