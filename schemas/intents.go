package schemas

import (
	"reflect"

	"remit/internal/spec/intent"
)

// intentsFile is the usual spelling of the intents file. Package intent reads
// many others, so it has no such type, and the schema forbids no other key.
type intentsFile struct {
	Version int `yaml:"version" doc:"The version of this format."`
	Intents []struct {
		ID          string   `yaml:"id" doc:"What agents and the ledger call it."`
		Name        string   `yaml:"name"`
		Description string   `yaml:"description"`
		Status      string   `yaml:"status" doc:"Agents may work while it is PENDING or IN_PROGRESS."`
		OwnedScope  []string `yaml:"owned_scope" doc:"Globs of the files that it may change; !glob excludes."`
		Forbidden   []string `yaml:"forbidden" doc:"Globs of the files that it may never change."`
		Constraints []string `yaml:"constraints" doc:"Rules that the agent is told to follow."`
		Criteria    []struct {
			Text string `yaml:"text"`
			Run  string `yaml:"run" doc:"A shell command that exits with 0 when the criterion is met."`
		} `yaml:"acceptance_criteria" doc:"A person decides a criterion that has no command."`
		Workflow  string        `yaml:"workflow" doc:"tdflow, spec, bugfix, or one in .orchestration/workflows/."`
		Standing  bool          `yaml:"standing" doc:"Completing it gives a receipt, and leaves it open."`
		Budget    intent.Budget `yaml:"budget" doc:"How much it may change since the last commit."`
		DependsOn []string      `yaml:"depends_on" doc:"The intents that must be completed first."`
	} `yaml:"active_intents"`
}

func intentsSchema() *schema {
	s := of(reflect.TypeFor[intentsFile](), "")
	list := s.Properties["active_intents"]
	list.Type, list.Types = "", []string{"array", "null"}
	entry := list.Items
	s.AdditionalProperties, entry.AdditionalProperties = nil, nil
	entry.Required = []string{"id"}
	entry.Properties["status"].Examples = []any{intent.Draft, intent.Pending, intent.InProgress, intent.Blocked, intent.Completed, intent.Abandoned}
	criteria := entry.Properties["acceptance_criteria"]
	criteria.Items = &schema{AnyOf: []*schema{{Type: "string"}, criteria.Items}}
	return s
}
