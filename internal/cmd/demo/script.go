package main

import (
	"fmt"

	"remit/internal/fault"
)

const id = "INT-free-shipping"

const shipping = `package price

// Shipping returns what delivery costs. It is free from 50.00 up.
func Shipping(cents int) int {
	if cents >= 5000 {
		return 0
	}
	return 499
}
`

const shippingTest = `package price

import "testing"

func TestShipping(t *testing.T) {
	%s
}
`

const (
	assertsNothing = "Shipping(4999)\n\tShipping(5000)"
	assertsBoth    = "if small, large := Shipping(4999), Shipping(5000); small != 499 || large != 0 {\n\t\tt.Errorf(\"got %d and %d\", small, large)\n\t}"
)

func edit(path, old, replacement string) args {
	return args{"path": path, "edits": []args{{"old_text": old, "new_text": replacement}}, "model": "scripted"}
}

func write(path, content string) args {
	return args{"path": path, "content": content, "model": "scripted"}
}

func (d *demo) script() {
	d.chapter("A person sets the project up")
	d.show("setup", "--yes")
	d.git("add", "-A")
	d.git("commit", "-qm", "Set up remit")
	d.git("switch", "-qc", "free-shipping")
	d.connect()

	d.chapter("The agent proposes an intent, and the person approves it")
	proposal := args{"name": "Free shipping", "owned_scope": []string{"price/**"}}
	asked := d.call("propose_intent", proposal, fault.ApprovalRequired, "Free shipping")
	d.show("approve", asked.Error.ApprovalID)
	d.call("select_active_intent", args{"intent_id": id}, "", "price/**")

	d.chapter("Refused: a change outside the scope, by a tool or by a command")
	d.call("edit_file", edit("pay/pay.go", "100_000", "999_999"), fault.ScopeViolation, "pay/pay.go")
	d.call("execute_command", args{"command": "echo '// oops' >> pay/pay.go"}, fault.ScopeViolation, "pay/pay.go")

	d.chapter(`Sent back: "done" with no test, and with one that asserts nothing`)
	d.call("write_to_file", write("price/shipping.go", shipping), "", "trace_id")
	d.call("complete_intent", nil, "", "no test calls this new function")
	d.call("write_to_file", write("price/shipping_test.go", fmt.Sprintf(shippingTest, assertsNothing)), "", "trace_id")
	d.call("complete_intent", nil, "", "the tests still pass when")

	d.chapter("Done, with evidence")
	d.call("edit_file", edit("price/shipping_test.go", assertsNothing, assertsBoth), "", "trace_id")
	d.call("complete_intent", nil, "", `"receipt":`)
	d.call("execute_command", args{"command": "git add -A && git commit -qm 'Ship large orders for free'"}, "", `"exit_code":0`)

	d.chapter("The record, and what CI makes of the branch")
	d.show("trace", "tail", "-n", "30")
	d.show("blame", "price/shipping.go")
	d.show("audit", "main", "--require-receipt", "--verify")
}
