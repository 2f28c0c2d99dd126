package contract

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// custom is the config of a check that AgentForge passes to a Python function.
type custom struct {
	Module   string    `yaml:"module"`
	Function string    `yaml:"function"`
	Params   yaml.Node `yaml:"params"`
}

// builtin is the params of a function in AgentForge's builtin_checks module,
// which can be translated into remit's own rules.
type builtin interface{ rules() ([]Rule, error) }

// customRules maps a custom check onto rules, given each config that it
// inherits and then its own.
func customRules(configs []node) ([]Rule, error) {
	var c custom
	var params []node
	for _, config := range configs {
		if err := config.decode(&c); err != nil {
			return nil, err
		}
		params = append(params, config.get("params"))
	}
	b := map[string]builtin{
		"check_file_size":             &fileSize{},
		"check_line_length":           &lineLength{Max: 120},
		"check_trailing_whitespace":   &trailingSpace{},
		"check_todo_comments":         &todoComments{},
		"check_layer_imports":         &layerImports{},
		"check_domain_purity":         &domainPurity{},
		"check_constructor_injection": &constructorInjection{},
		"check_circular_imports":      &circularImports{IgnoreTypeChecking: true},
	}[c.Function]
	if b == nil || c.Module != "builtin_checks" {
		return nil, unsupportedError(fmt.Sprintf("it calls the Python function %s.%s; a command check can run that", c.Module, c.Function))
	}
	for _, p := range params {
		if err := p.decode(b); err != nil {
			return nil, err
		}
	}
	return b.rules()
}

func forbidText(expr string) ([]Rule, error) {
	p, err := Compile(expr)
	return []Rule{&Regex{Pattern: p}}, err
}

type fileSize struct {
	Lines *int `yaml:"max_lines"`
	Bytes *int `yaml:"max_bytes"`
}

func (p *fileSize) rules() ([]Rule, error) {
	rules := []Rule{&Metric{Metric: FileLength, Threshold: cmp.Or(p.Lines, new(500))}}
	if p.Bytes != nil {
		rules = append(rules, &Metric{Metric: FileSize, Threshold: p.Bytes})
	}
	return rules, nil
}

type lineLength struct {
	Max int `yaml:"max_length"`
}

func (p *lineLength) rules() ([]Rule, error) { return forbidText(fmt.Sprintf(`^.{%d}.`, p.Max)) }

type trailingSpace struct{}

func (*trailingSpace) rules() ([]Rule, error) { return forbidText(`[ \t]+$`) }

type todoComments struct {
	RequireTicket bool     `yaml:"require_ticket"`
	Tickets       []string `yaml:"ticket_patterns"`
}

func (p *todoComments) rules() ([]Rule, error) {
	expr := `\b(TODO|FIXME|HACK|XXX)\b`
	if p.RequireTicket {
		expr += `(?!.*(?:` + cmp.Or(strings.Join(p.Tickets, "|"), `[A-Z]+-\d+|#\d+`) + `))`
	}
	return forbidText(expr)
}

type layerImports struct {
	Detection map[string]string `yaml:"layer_detection"`
	Rules     map[string]struct {
		Forbidden []string `yaml:"forbidden"`
		Allowed   []string `yaml:"allowed"`
		Message   string   `yaml:"message"`
	} `yaml:"layer_rules"`
}

func (p *layerImports) rules() ([]Rule, error) {
	paths := map[string]Globs{}
	for _, glob := range slices.Sorted(maps.Keys(p.Detection)) {
		paths[p.Detection[glob]] = append(paths[p.Detection[glob]], glob)
	}
	r := &Layers{forbidden: map[[2]string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		r.Layers = append(r.Layers, Layer{name, paths[name]})
		rule := p.Rules[name]
		for other := range paths {
			unlisted := len(rule.Allowed) > 0 && !slices.Contains(rule.Allowed, other)
			r.forbidden[[2]string{name, other}] = other != name && (unlisted || slices.Contains(rule.Forbidden, other))
		}
	}
	return []Rule{r}, nil
}

type domainPurity struct {
	Imports Globs    `yaml:"forbidden_imports"`
	Calls   []string `yaml:"forbidden_calls"`
}

func (p *domainPurity) rules() ([]Rule, error) {
	var rules []Rule
	if len(p.Imports) > 0 || len(p.Calls) == 0 {
		rules = append(rules, &Imports{Forbid: p.Imports})
	}
	if len(p.Calls) > 0 {
		rules = append(rules, &Calls{Forbid: callNames(p.Calls)})
	}
	return rules, nil
}

// callNames reads AgentForge's notation, in which "open(" is a whole name and
// "shutil." the start of one.
func callNames(written []string) []string {
	var names []string
	for _, w := range written {
		name, whole := strings.CutSuffix(w, "(")
		if !whole {
			name += "*"
		}
		names = append(names, name)
	}
	return names
}

type constructorInjection struct {
	Classes    []string `yaml:"class_patterns"`
	Forbidden  []string `yaml:"forbidden_instantiations"`
	InitParams bool     `yaml:"check_for_init_params"`
}

func (p *constructorInjection) rules() ([]Rule, error) {
	if len(p.Classes) == 0 {
		p.Classes = []string{"*Service"}
	}
	return []Rule{&Calls{Forbid: callNames(p.Forbidden), InConstructorsOf: p.Classes, NeedParameters: p.InitParams}}, nil
}

type circularImports struct {
	IgnoreTypeChecking bool `yaml:"ignore_type_checking"`
	// A depth only saves AgentForge time: remit finds cycles of any length.
	MaxDepth int `yaml:"max_depth"`
}

func (p *circularImports) rules() ([]Rule, error) {
	return []Rule{&Cycles{EdgeFilter{IgnoreTypeOnly: p.IgnoreTypeChecking}}}, nil
}
