package monitor

import (
	"fmt"
	"slices"
	"testing"
)

func levels(m *Monitor, n int, call func(i int) Call) []Level {
	got := make([]Level, n)
	for i := range got {
		if sign := m.Observe(call(i)); sign != nil {
			got[i] = sign.Level
		}
	}
	return got
}

func failing(i int) Call {
	return Call{Tool: "execute_command", Arguments: "go test", Failure: fmt.Sprintf("FAIL TestA (0.%ds)", i)}
}

func TestTheSameFailureRaisesTheLevel(t *testing.T) {
	if got, want := levels(new(Monitor), 9, failing), []Level{0, 0, Retry, Study, Rethink, Split, Escalate, Stop, Stop}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestProgressIsNoSign(t *testing.T) {
	for name, call := range map[string]func(int) Call{
		"fewer failures each time": func(i int) Call { return Call{Tool: "t", Failure: fmt.Sprint(9-i, " failed")} },
		"the same read":            func(int) Call { return Call{Tool: "read_file"} },
		"red and green by turns": func(i int) Call {
			c := failing(0)
			if i%2 == 1 {
				c.Failure = ""
			}
			return c
		},
	} {
		if got := levels(new(Monitor), 9, call); slices.Max(got) != 0 {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestQuietWorkLowersTheLevel(t *testing.T) {
	m := new(Monitor)
	levels(m, 4, failing)
	levels(m, window, func(i int) Call { return Call{Tool: "read_file", Arguments: fmt.Sprint(i)} })
	if got := levels(m, 3, failing); !slices.Equal(got, []Level{0, 0, Retry}) {
		t.Errorf("got %v", got)
	}
}

func TestTriesOutsideTheScope(t *testing.T) {
	got := levels(new(Monitor), 4, func(i int) Call {
		return Call{Tool: "write_to_file", Arguments: fmt.Sprint(i), Failure: "no", OutOfScope: true}
	})
	if !slices.Equal(got, []Level{0, 0, Retry, Study}) {
		t.Errorf("got %v", got)
	}
}

func TestBackAndForth(t *testing.T) {
	m := new(Monitor)
	versions := []string{"a\nx\n", "b\nx\n", "b\ny\n", "a\ny\n", "b\ny\n"} // one undo is fine, and x to y is another matter
	got := levels(m, 4, func(i int) Call {
		m.Edited("f", []byte(versions[i]), []byte(versions[i+1]))
		return Call{Tool: "edit_file", Arguments: fmt.Sprint(i)}
	})
	if !slices.Equal(got, []Level{0, 0, 0, Retry}) {
		t.Errorf("got %v", got)
	}
}

func TestRaisingANumberIsNotBackAndForth(t *testing.T) {
	m := new(Monitor)
	got := levels(m, 200, func(i int) Call {
		m.Edited("f", fmt.Appendf(nil, "return amount * %d;", i), fmt.Appendf(nil, "return amount * %d;", i+1))
		return Call{Tool: "edit_file", Arguments: fmt.Sprint(i)}
	})
	if slices.Max(got) != 0 {
		t.Errorf("got %v", got)
	}
}
