package intent

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"gopkg.in/yaml.v3"

	"remit/internal/fault"
	"remit/internal/spec/yamlfile"
)

// The accepted keys for each field, as [fold] gives them, with the preferred one first.
var (
	idKeys          = []string{"id", "intentid"}
	nameKeys        = []string{"name", "title", "task"}
	descriptionKeys = []string{"description", "summary", "goal"}
	statusKeys      = []string{"status", "state"}
	scopeKeys       = []string{"ownedscope", "ownedscopes", "scope", "scopes", "ownedpaths", "allowedpaths"}
	includeKeys     = []string{"paths", "files", "include", "includes", "allow", "allowed", "globs"}
	forbiddenKeys   = []string{"forbidden", "forbiddenpaths", "forbiddenscope", "exclude", "excludes", "excluded", "excludepaths", "excludedpaths", "deny", "deniedpaths"}
	criteriaKeys    = []string{"acceptancecriteria", "definitionofdone"}
	textKeys        = []string{"text", "rule", "description", "criterion", "name"}
)

// reader reads one intent. It takes the members that it understands out of
// rest, and warns about those that remain.
type reader struct {
	set    *Set
	intent *Intent
	entry  entry
	rest   []yamlfile.Pair
	err    error
}

func (r *reader) read() error {
	in := r.intent
	r.rest = yamlfile.Pairs(r.entry.node)
	in.ID = cmp.Or(r.text(idKeys), in.ID)
	if in.ID == "" && r.err == nil {
		return fault.InFile(r.set.file, r.entry.line, "this intent has no id")
	}
	status := r.text(statusKeys)
	r.rest = append(r.rest, yamlfile.Pairs(take(&r.rest, []string{"metadata"}).Value)...)

	in.Name, in.Description = r.text(nameKeys), r.text(descriptionKeys)
	if in.Name == "" {
		in.Name, _, _ = strings.Cut(in.Description, "\n")
	}
	if in.Description == in.Name {
		in.Description = ""
	}
	in.Status = ParseStatus(status)
	if status != string(in.Status) {
		in.Declared = status
	}
	if in.Status == Unknown {
		r.set.warn(r.entry.line, "%s has the unknown status %q, so it is not open; use PENDING or IN_PROGRESS to open it", in.ID, status)
	}
	in.Workflow = r.text([]string{"workflow"})
	in.DependsOn = r.values(take(&r.rest, []string{"dependson"}))
	r.readLimits()
	r.readScope()
	r.readConstraints(take(&r.rest, []string{"constraints"}))
	r.readCriteria(take(&r.rest, criteriaKeys).Value)
	r.warnAbout(r.rest, "")
	return r.err
}

// take removes and returns the member with the first of the keys that is set.
func take(pairs *[]yamlfile.Pair, keys []string) yamlfile.Pair {
	for _, key := range keys {
		if i := slices.IndexFunc(*pairs, func(p yamlfile.Pair) bool { return fold(p.Key.Value) == key }); i >= 0 {
			pair := (*pairs)[i]
			*pairs = slices.Delete(*pairs, i, i+1)
			return pair
		}
	}
	return yamlfile.Pair{}
}

func (r *reader) text(keys []string) string {
	pair := take(&r.rest, keys)
	if yamlfile.IsNull(pair.Value) {
		return ""
	}
	if pair.Value.Kind != yaml.ScalarNode {
		r.err = fault.InFile(r.set.file, pair.Value.Line, "%s must be text; put it in quotes if it holds a colon or brackets", pair.Key.Value)
	}
	return strings.TrimSpace(pair.Value.Value)
}

// values reads a list of words, or one line of them separated by commas.
func (r *reader) values(pair yamlfile.Pair) []string {
	var values []string
	for _, item := range items(pair.Value) {
		if item.Kind != yaml.ScalarNode {
			r.err = fault.InFile(r.set.file, item.Line, "each entry of %s must be text; put it in quotes", pair.Key.Value)
		}
		parts := []string{item.Value}
		if item == pair.Value && !strings.Contains(item.Value, "{") {
			parts = strings.FieldsFunc(item.Value, func(r rune) bool { return r == ',' || r == '\n' })
		}
		for _, part := range parts {
			if part = strings.TrimSpace(part); part != "" {
				values = append(values, part)
			}
		}
	}
	return values
}

// items returns a list's entries, or a single value as a list of one.
func items(node *yaml.Node) []*yaml.Node {
	all := []*yaml.Node{node}
	if node != nil && node.Kind == yaml.SequenceNode {
		all = node.Content
	}
	var set []*yaml.Node
	for _, item := range all {
		if !yamlfile.IsNull(item) {
			set = append(set, yamlfile.Follow(item))
		}
	}
	return set
}

// readLimits reads standing and budget. Other tools use these words for other
// things, so a value of another shape is only warned about.
func (r *reader) readLimits() {
	in := r.intent
	if pair := take(&r.rest, []string{"standing"}); !yamlfile.IsNull(pair.Value) {
		if err := yamlfile.Decode(r.set.file, pair.Value, &in.Standing); err != nil {
			r.set.warn(pair.Key.Line, "%s: %q is not enforced; it takes true or false", in.ID, pair.Key.Value)
		}
	}
	budget := take(&r.rest, []string{"budget"})
	members := yamlfile.Pairs(budget.Value)
	if members == nil && !yamlfile.IsNull(budget.Value) {
		r.set.warn(budget.Key.Line, "%s: %q is not enforced; it takes files and lines, as in {files: 3, lines: 30}", in.ID, budget.Key.Value)
	}
	for _, member := range members {
		limit := map[string]*int{"files": &in.Budget.Files, "lines": &in.Budget.Lines}[fold(member.Key.Value)]
		n, err := strconv.Atoi(strings.TrimSpace(member.Value.Value))
		switch {
		case limit == nil:
			r.set.warn(member.Key.Line, "%s: \"budget.%s\" is not enforced; a budget takes files and lines", in.ID, member.Key.Value)
		case err != nil || n < 1:
			r.err = fault.InFile(r.set.file, member.Key.Line, "budget.%s must be a whole number of 1 or more", member.Key.Value)
		default:
			*limit = n
		}
	}
}

func (r *reader) readScope() {
	in := r.intent
	scope := take(&r.rest, scopeKeys)
	if inner := yamlfile.Pairs(scope.Value); inner != nil {
		scope = take(&inner, includeKeys)
		r.rest = append(r.rest, inner...)
	}
	if isProse(scope.Value) {
		scope = yamlfile.Pair{}
	}
	r.entry.scope = scope
	in.OwnedScope = append(in.OwnedScope, r.values(scope)...)
	for pair := take(&r.rest, forbiddenKeys); pair.Key != nil; pair = take(&r.rest, forbiddenKeys) {
		in.Forbidden = append(in.Forbidden, r.values(pair)...)
	}
	if len(in.OwnedScope) == 0 && in.Closed() == "" {
		r.set.warn(r.entry.line, "%s has no owned_scope, so it may write nothing", in.ID)
	}
	for _, glob := range in.Scope() {
		if problem := CheckGlob(glob); problem != "" {
			r.set.warn(r.entry.line, "%s: %q %s", in.ID, glob, problem)
		}
	}
}

// isProse reports whether a value is a sentence, and not a list of globs.
func isProse(node *yaml.Node) bool {
	if node == nil || node.Kind != yaml.ScalarNode {
		return false
	}
	first, _, _ := strings.Cut(node.Value, "\n")
	return len(strings.Fields(first)) > 2 && !strings.ContainsAny(first, "/*\\")
}

func (r *reader) readConstraints(pair yamlfile.Pair) {
	if members := yamlfile.Pairs(pair.Value); members != nil {
		r.warnAbout(members, pair.Key.Value+".")
		for _, member := range members {
			r.intent.Constraints = append(r.intent.Constraints, member.Key.Value+": "+flatten(member.Value))
		}
		return
	}
	for _, item := range items(pair.Value) {
		members := yamlfile.Pairs(item)
		if text := take(&members, textKeys); text.Key != nil {
			item = text.Value
		} else if len(members) == 1 && !strings.Contains(members[0].Key.Value, " ") {
			r.warnAbout(members, pair.Key.Value+".")
		}
		r.intent.Constraints = append(r.intent.Constraints, flatten(item))
	}
}

func (r *reader) readCriteria(node *yaml.Node) {
	for _, item := range items(node) {
		members := yamlfile.Pairs(item)
		text, run := take(&members, textKeys), take(&members, []string{"run", "command"})
		if text.Key == nil && run.Key == nil { // a sentence, perhaps with a colon in it
			r.intent.Criteria = append(r.intent.Criteria, Criterion{Text: flatten(item)})
			continue
		}
		if run.Key != nil && (run.Value.Kind != yaml.ScalarNode || flatten(run.Value) == "") {
			r.err = fault.InFile(r.set.file, run.Key.Line, "%s must be one shell command, as text", run.Key.Value)
		}
		for _, member := range members {
			r.set.warn(member.Key.Line, "%s: a criterion's %q is not used; it takes text and run", r.intent.ID, member.Key.Value)
		}
		command := flatten(run.Value)
		r.intent.Criteria = append(r.intent.Criteria, Criterion{Text: cmp.Or(flatten(text.Value), command), Run: command})
	}
}

// flatten returns any value as plain text, close to how it was written.
func flatten(node *yaml.Node) string {
	node = yamlfile.Follow(node)
	if yamlfile.IsNull(node) {
		return ""
	}
	var parts []string
	switch node.Kind {
	case yaml.MappingNode:
		for _, pair := range yamlfile.Pairs(node) {
			parts = append(parts, pair.Key.Value+": "+flatten(pair.Value))
		}
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, flatten(item))
		}
	default:
		parts = []string{node.Value}
	}
	return strings.TrimSpace(strings.Join(parts, ", "))
}

func (r *reader) warnAbout(pairs []yamlfile.Pair, prefix string) {
	for _, pair := range pairs {
		key := fold(pair.Key.Value)
		name := prefix + pair.Key.Value
		meant := yamlfile.Nearest(pair.Key.Value, []string{"owned_scope", "status", "forbidden", "constraints", "acceptance_criteria", "workflow", "depends_on", "standing", "budget"})
		distance := levenshtein.ComputeDistance(key[:min(len(key), 40)], fold(meant))
		switch {
		case prefix == "" && (distance == 1 || distance == 2):
			r.set.warn(pair.Key.Line, "%s: %q is not enforced; did you mean %q?", r.intent.ID, name, meant)
		case looksLikeRule(key) && !isProse(pair.Value) || key == "status":
			r.set.warn(pair.Key.Line, "%s: %q is not enforced", r.intent.ID, name)
		default:
			r.warnAbout(yamlfile.Pairs(pair.Value), name+".")
		}
	}
}
