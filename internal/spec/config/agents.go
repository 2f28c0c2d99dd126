package config

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"remit/internal/fault"
)

// Agent is a CLI that takes its prompt on standard input.
type Agent struct {
	Command []string `yaml:"command" doc:"The program and its arguments."`
}

// Tasks holds the settings for delegated tasks.
type Tasks struct {
	Order     []string      `yaml:"order" doc:"The agents that auto chooses from, best first, and that may replace one that fails."`
	Parallel  int           `yaml:"parallel" doc:"How many tasks run at once."`
	Share     []string      `yaml:"share" doc:"Git-ignored files and folders that a task's worktree gets from the checkout, as globs."`
	Setup     string        `yaml:"setup" doc:"A shell command that prepares a new worktree."`
	QuotaWait time.Duration `yaml:"quota_wait" doc:"How long to wait when an agent is over its quota."`
	Silence   time.Duration `yaml:"silence" doc:"How long an agent may be silent before that is reported."`
	Keep      time.Duration `yaml:"keep" doc:"How long a finished task is kept."`
}

// MaxParallel is the highest value of tasks.parallel.
const MaxParallel = 64

func defaultTasks() Tasks {
	return Tasks{
		Parallel:  3,
		Share:     []string{"**/node_modules", "**/.venv"},
		QuotaWait: time.Minute,
		Silence:   2 * time.Minute,
		Keep:      14 * 24 * time.Hour,
	}
}

func (c *Config) checkAgents(node *yaml.Node) error {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		if name == "auto" {
			return fault.InFile(File, lineOf(node, "agents"), "an agent cannot be named auto")
		}
		if command := c.Agents[name].Command; len(command) == 0 || command[0] == "" {
			return fault.InFile(File, lineOf(node, "agents"), "agents.%s needs a command, such as [my-agent, --quiet]", name)
		}
	}
	t := c.Tasks
	line := lineOf(node, "tasks")
	if t.Parallel < 1 || t.Parallel > MaxParallel {
		return fault.InFile(File, line, "tasks.parallel must be from 1 to %d", MaxParallel)
	}
	if t.QuotaWait < 0 || t.Silence <= 0 || t.Keep <= 0 {
		return fault.InFile(File, line, "tasks.quota_wait, tasks.silence and tasks.keep must be positive durations")
	}
	for _, glob := range t.Share {
		if !doublestar.ValidatePattern(glob) || strings.Contains(glob, "..") {
			return fault.InFile(File, line, "tasks.share: %q is not a glob within the repository", glob)
		}
	}
	return nil
}
