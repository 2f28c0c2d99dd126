package transact

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestAListingIsReadFromEitherStoredForm(t *testing.T) {
	want := listing{}
	want.add("a", stamp{0o644, 3, -1 << 62})
	want.add("d/not\xffUTF-8", stamp{0o600, 0, 7})
	stored, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	firstRelease := `{"a":[420,3,-4611686018427387904],"\u0000642f6e6f74ff5554462d38":[384,0,7]}`
	for _, text := range []string{string(stored), firstRelease} {
		var got listing
		if err := json.Unmarshal([]byte(text), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
	if err := json.Unmarshal(append(stored[:len(stored)-5], '"'), new(listing)); err == nil {
		t.Error("a listing that was cut short was read")
	}
}
