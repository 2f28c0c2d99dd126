package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/internal/fault"
)

const sample = `version: 1
retries: 0
items:
  - {id: docs, intent: I, goal: g, depends_on: api, priority: 5, cadence: Daily}
  - {id: tidy, intent: I, goal: g, cadence: 3d}
  -
  - &api {id: api, intent: I, goal: g, priority: -1, cadence: 90m}
  - {<<: *api, id: 7, priority: 9}
`

func TestItemsComeByDependencyThenPriority(t *testing.T) {
	p, err := Parse([]byte(strings.Replace(sample, "  -\n", "", 1)))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, it := range p.Items {
		got = append(got, fmt.Sprintf("%s %gh", it.ID, it.Every.Hours()))
	}
	if want := []string{"7 1.5h", "api 1.5h", "docs 24h", "tidy 72h"}; !slices.Equal(got, want) || p.Retries != 0 || p.Stall != 10*time.Minute {
		t.Errorf("got %q and %+v", got, p)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	const a, b = "items:\n  - id: a\n    intent: I\n    goal: g\n", "  - id: b\n    intent: I\n    goal: g\n"
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{a + "    depends_on:\n      - b\n      - bb\n" + b, 7, `"bb", which is no item; did you mean "b"?`},
		{a + "    depends_on: b\n" + b + "    depends_on: [a]\n", 9, "cycle: a -> b -> a"},
		{a + "    depends_on: a\n", 5, "cycle: a -> a"},
		{a + strings.Replace(b, "b", "a", 1), 5, "line 2 has the same id"},
		{a + "    dependson: b\n", 5, "depends_on"},
		{a + "    cadence: 5\n", 5, "is not hourly"},
		{a + "    cadence: -1h\n", 5, "is not hourly"},
		{a + "    cadence: daily\n    complete: true\n", 6, "cannot complete"},
		{a + "    workspaces: [x, x]\n", 5, "twice"},
		{a + "    scope: ['src/[']\n", 5, "scope"},
		{a + "  - id: b\n    goal: g\n", 5, "needs an intent"},
		{a + "  - goal: g\n", 5, "needs an id"},
		{a + "retries: 11\n", 5, "from 0 to 10"},
		{a + "stall: 0s\n", 5, "at least 1s"},
		{"version: 2\nsteps: []\n", 1, "version"},
	} {
		_, err := Parse([]byte(c.text))
		if !fault.Is(err, fault.Config) || fault.From(err).Details["line"] != c.line || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %v, want line %d: %s", c.text, err, c.line, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{sample, "", "items:", "items: a", "items: [~]", "items: {id: a, intent: I, goal: g}", "[]"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data)
		if err != nil && !fault.Is(err, fault.Config) {
			t.Fatal(err)
		} else if p == nil {
			return
		}
		for i, it := range p.Items {
			for _, id := range it.DependsOn {
				if !slices.ContainsFunc(p.Items[:i], func(other Item) bool { return other.ID == id }) {
					t.Errorf("%s comes before %s", it.ID, id)
				}
			}
		}
	})
}

func TestAPlanIsHeldToTheRulesOfEveryYAMLFile(t *testing.T) {
	for text, code := range map[string]fault.Code{
		"items:\n  - {id: a, intent: I, goal: g, land: review, land: auto}\n":            fault.Config,
		"items:\n  - id: a\n    intent: I\n    goal: g\n    scope:\n      - !keys src\n": fault.Config,
		"&a {<<: *a}": fault.TooLarge,
	} {
		if _, err := Parse([]byte(text)); !fault.Is(err, code) {
			t.Errorf("%q: got %v", text, err)
		}
	}
}
