package intent

import (
	"slices"

	"gopkg.in/yaml.v3"
)

// Narrow returns a file of intents with some globs taken out of one intent's scope. At
// least one must stay.
func Narrow(file string, data []byte, id string, globs []string) ([]byte, error) {
	return editIntent(file, data, id, "take "+quoteAll(globs)+" out of its scope", func(s source, e entry, in *Intent) source {
		in.OwnedScope = slices.DeleteFunc(in.OwnedScope, func(glob string) bool { return slices.Contains(globs, glob) })
		list := e.scope.Value
		switch {
		case list == nil || list.Kind != yaml.SequenceNode || len(list.Content) == 0:
			return s // the edit is then refused
		case list.Style&yaml.FlowStyle != 0:
			return s.splice(s.start(list.Content[0]), s.end(list.Content[len(list.Content)-1]), quoteAll(in.OwnedScope))
		}
		for _, item := range slices.Backward(list.Content) {
			if slices.Contains(globs, item.Value) {
				s = s.splice(s.lineStart(item.Line), s.lineStart(item.Line+1), "")
			}
		}
		return s
	})
}
