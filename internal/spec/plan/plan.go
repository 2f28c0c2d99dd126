// Package plan reads .orchestration/plan.yaml: the work that `remit run` carries out.
package plan

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/intent"
	"remit/internal/spec/yamlfile"
)

// File is the plan's path from the workspace root.
const File = ".orchestration/plan.yaml"

// Editor is the agent of an item that goes to a conversation which a person has open.
const Editor = "editor"

const (
	version    = 1
	maxRetries = 10
	// CadencePattern is the form of a cadence, for editors.
	CadencePattern = `^(hourly|daily|weekly|[0-9]+d|([0-9.]+(s|m|h))+)$`
)

// Plan is the whole file, with defaults filled in.
type Plan struct {
	Version    int           `yaml:"version" doc:"The version of this format."`
	Retries    int           `yaml:"retries" doc:"How often an item that fails is given a new task."`
	RetryAfter time.Duration `yaml:"retry_after" doc:"The wait before the first retry. It doubles with each."`
	Stall      time.Duration `yaml:"stall" doc:"How long a task may show no progress before the watchdog ends it."`
	// Items come after those that they depend on, and otherwise by priority.
	Items []Item `yaml:"items" doc:"The work."`
}

// Item is a goal, to be reached in each of some workspaces.
type Item struct {
	ID         string        `yaml:"id" doc:"Its name in the plan. Work that is done stays done under this name."`
	Intent     string        `yaml:"intent" doc:"The intent under which the work is done, in each workspace."`
	Goal       string        `yaml:"goal" doc:"What the agent is to do."`
	Context    string        `yaml:"context" doc:"Longer background for the agent."`
	Agent      string        `yaml:"agent" doc:"claude, gemini, copilot, codex, a configured name, auto, or editor for a conversation that a person has open."`
	Workspaces []string      `yaml:"workspaces" doc:"The repositories to work in, by name. By default, the plan's own."`
	Scope      []string      `yaml:"scope" doc:"Globs that narrow the intent's scope."`
	Priority   int           `yaml:"priority" doc:"From -100 to 100; higher goes first."`
	DependsOn  []string      `yaml:"depends_on" doc:"The items that must be done first, in all their workspaces."`
	Cadence    string        `yaml:"cadence" doc:"How long after it has ended it is due again: hourly, daily, weekly, or such as 90m or 3d."`
	Timeout    time.Duration `yaml:"timeout" doc:"The limit on each of the agent's turns; 30m at most, and by default."`
	Land       string        `yaml:"land" enum:"auto,review" doc:"review shows a person the diff first."`
	Complete   bool          `yaml:"complete" doc:"Complete the intent once the work has landed."`

	Every time.Duration `yaml:"-"` // the cadence; 0 is once

	node *yaml.Node
}

// Load reads the plan at a path. It returns nil if there is none.
func Load(path string) (*Plan, error) {
	data, err := yamlfile.Read(path, File)
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// Parse reads the file's content. It returns nil if that is empty.
func Parse(data []byte) (*Plan, error) {
	top, err := yamlfile.Parse(File, data)
	if err != nil || top == nil {
		return nil, err
	}
	p := &Plan{Version: version, Retries: 2, RetryAfter: 30 * time.Second, Stall: 10 * time.Minute}
	if err := cmp.Or(yamlfile.CheckVersion(File, top, version), yamlfile.Decode(File, top, p)); err != nil {
		return nil, err
	}
	switch {
	case p.Retries < 0 || p.Retries > maxRetries:
		return nil, fault.InFile(File, member(top, "retries").Line, "retries must be from 0 to %d", maxRetries)
	case p.RetryAfter < 0 || p.RetryAfter > 24*time.Hour:
		return nil, fault.InFile(File, member(top, "retry_after").Line, "retry_after must be from 0s to 24h")
	case p.Stall < time.Second:
		return nil, fault.InFile(File, member(top, "stall").Line, "stall must be at least 1s")
	}
	nodes := entries(member(top, "items"))
	if len(p.Items) > len(nodes) {
		return nil, fault.InFile(File, top.Line, "items must be a list")
	}
	for i := range p.Items {
		p.Items[i].node = nodes[i]
		if err := p.Items[i].check(); err != nil {
			return nil, err
		}
	}
	if err := p.order(); err != nil {
		return nil, err
	}
	return p, nil
}

func (it *Item) check() error {
	switch {
	case strings.TrimSpace(it.ID) == "":
		return fault.InFile(File, it.node.Line, "an item needs an id")
	case len(it.ID) > 100 || strings.ContainsAny(it.ID, " \t\r\n,"):
		return it.Fault("id", "", "an id has up to 100 characters, and no space or comma")
	case strings.TrimSpace(it.Intent) == "":
		return it.Fault("intent", "", "it needs an intent")
	case strings.TrimSpace(it.Goal) == "":
		return it.Fault("goal", "", "it needs a goal")
	case it.Cadence != "" && it.Complete:
		return it.Fault("complete", "", "work that recurs cannot complete its intent")
	case it.Agent == Editor && (len(it.Scope) > 0 || it.Land == "review" || it.Timeout != 0):
		return it.Fault("agent", "", "the editor's agent works in the checkout itself, so scope, timeout and land: review cannot apply")
	}
	for i, name := range it.Workspaces {
		if slices.Contains(it.Workspaces[:i], name) {
			return it.Fault("workspaces", name, "it names the workspace %q twice", name)
		}
	}
	for _, glob := range it.Scope {
		if wrong := intent.CheckGlob(glob); wrong != "" {
			return it.Fault("scope", glob, "the scope %q %s", glob, wrong)
		}
	}
	it.Every = interval(it.Cadence)
	if it.Cadence != "" && it.Every < time.Second {
		return it.Fault("cadence", "", "the cadence %q is not hourly, daily, weekly, or a duration such as 90m or 3d", it.Cadence)
	}
	return nil
}

// interval returns a cadence as a duration, or 0 if it is not valid.
func interval(cadence string) time.Duration {
	const day = 24 * time.Hour
	cadence = strings.ToLower(strings.TrimSpace(cadence))
	if named, ok := (map[string]time.Duration{"hourly": time.Hour, "daily": day, "weekly": 7 * day})[cadence]; ok {
		return named
	}
	if count, ok := strings.CutSuffix(cadence, "d"); ok {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return time.Duration(days) * day
		}
	}
	every, _ := time.ParseDuration(cadence)
	return every
}

// Fault returns the error for one of an item's keys, at the line of that key or,
// if it is a list, of the given value in it.
func (it *Item) Fault(key, value, format string, args ...any) *fault.Error {
	node := member(it.node, key)
	line := cmp.Or(node.Line, it.node.Line)
	for _, entry := range node.Content {
		if entry.Value == value {
			line = entry.Line
		}
	}
	return fault.InFile(File, line, "item %.100q: "+format, append([]any{it.ID}, args...)...)
}

// member returns a mapping's value for a key, or an empty node.
func member(mapping *yaml.Node, key string) *yaml.Node {
	for _, pair := range yamlfile.Pairs(mapping) {
		if pair.Key.Value == key {
			return pair.Value
		}
	}
	return &yaml.Node{}
}

// entries returns a list's values. A single mapping is read as a list of one.
func entries(list *yaml.Node) []*yaml.Node {
	if list.Kind == yaml.MappingNode {
		return []*yaml.Node{list}
	}
	var nodes []*yaml.Node
	for _, node := range list.Content {
		nodes = append(nodes, yamlfile.Follow(node))
	}
	return nodes
}
