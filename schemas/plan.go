package schemas

import (
	"reflect"

	"remit/internal/spec/plan"
)

func planSchema() *schema {
	s := of(reflect.TypeFor[plan.Plan](), "")
	item := s.Properties["items"].Items
	item.Required = []string{"id", "intent", "goal"}
	item.Properties["cadence"].Pattern = plan.CadencePattern
	return s
}
