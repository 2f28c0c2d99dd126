package fault

import (
	"testing"

	"remit/internal/text/plainjson"
)

func TestAnErrorsJSONShowsCommandsAsTheyAreTyped(t *testing.T) {
	refusal := New(Forbidden, "a && b").Then("Run `c >d`.").With("output", "<e>")
	got, err := plainjson.Marshal(refusal)
	want := `{"code":"` + string(Forbidden) + "\",\"message\":\"a && b\",\"next\":\"Run `c >d`.\",\"output\":\"<e>\"}"
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
