//go:build unix

package chat

import (
	"fmt"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func TestADecisionBelongsToWhatItNamesOrRepliesTo(t *testing.T) {
	t.Parallel()
	r := newShop(t, "", "")
	p, c := newPhone(t, r), r.Connect("--intent", "AUTH")
	first := askToDelete(c, "auth/a.txt")
	firstAsked := p.news(ada, "Approval needed in shop (AUTH)", "│ delete_file auth/a.txt", "│ -two", "/approve "+first)
	p.news(ada)

	// Even while only one request waits, nothing is guessed.
	p.write("yes", "cannot tell")
	p.write("/approve", "Say which")
	p.write("/yes", "No task of yours")
	p.write("go ahead", "Give this to an agent", "If you meant it for "+first)
	p.write("no", "Dropped")
	p.reply(sent{id: "unknown"}, "yes", "cannot tell")

	second := askToDelete(c, "auth/b.txt")
	secondAsked := p.news(ada, second)
	p.restart()
	p.news(ada)
	p.write("/status", "Waiting for a person", first, second)
	p.reply(firstAsked, "/approve "+second, "but replies to "+first)
	for _, unclear := range []string{"yes, but keep a copy", "No problem", "why?"} {
		p.reply(firstAsked, unclear, "I did nothing")
	}
	p.write("/approve "+first+" if it is safe", "no conditions")
	p.write("/answer "+first+" yes", "is an approval")
	p.write("/approve apr_nothing", "There is no apr_nothing")
	if got := decisions(r, trace.Approval); got != "" {
		t.Fatalf("decided: %s", got)
	}

	p.reply(firstAsked, "Yes.", "Approved "+first)
	p.reply(secondAsked, "No, we need it", "Rejected "+second)
	c.OK("delete_file", remittest.Args{"path": "auth/a.txt"})
	holds(t, c.Refused(fault.Rejected, "delete_file", remittest.Args{"path": "auth/b.txt"}).Text, "we need it")
	p.deliver(p.message(bob, "/approve "+second), "already rejected, by Ada")
	p.reply(firstAsked, "/status", "already approved")
	holds(t, decisions(r, trace.Approval), "approved by Ada via phone; rejected by Ada via phone")
}

func TestNothingIsApprovedUnseen(t *testing.T) {
	t.Parallel()
	r := newShop(t, "", "")
	p, c := newPhone(t, r), r.Connect("--intent", "AUTH")
	id := askToDelete(c, "auth/a.txt")
	p.news(ada, id)
	approve := func(wants ...string) {
		m := p.message(bob, "@remit /approve "+strings.ToUpper(id)+" always")
		m.Chat, m.Name = group, "Ada"
		p.deliver(m, wants...)
	}
	approve("not approved yet", "│ -two", "│ deleting any file in scope under AUTH")
	approve("Approved", "remit revoke "+id)
	c.OK("delete_file", remittest.Args{"path": "auth/b.txt"})
	holds(t, decisions(r, trace.Approval), "approved by Ada (200) via phone group -42")

	c.Refused(fault.ApprovalRequired, "request_scope_expansion", remittest.Args{"paths": []string{"pay/**"}, "reason": "why not"})
	p.news(ada, "pay/**")
	p.news(group)
}

func TestALongDiffComesInPages(t *testing.T) {
	t.Parallel()
	r := newShop(t, "", "")
	var lines strings.Builder
	for i := range 2 * pageLines {
		fmt.Fprintf(&lines, "line %d\n", i)
	}
	r.Write("auth/a.txt", "API_KEY=hunter2\n"+lines.String())
	r.Commit("Grow")
	p := newPhone(t, r)
	id := askToDelete(r.Connect("--intent", "AUTH"), "auth/a.txt")
	asked := p.news(ada, "API_KEY=***", "a secret is hidden", "only page 1 of 3", "/show "+id+" 2")
	p.reply(asked, "/show 9", "-line 79", "page 3, the last")
	p.write("/show "+id+" 0", "A page is a number")
	p.write("/cancel "+id, "not a task")
	p.write("/advise "+id+" hurry", "not a task")
}

func TestAnAgentsQuestionAndAdviceToIt(t *testing.T) {
	t.Parallel()
	r := newShop(t, "", "")
	p, c := newPhone(t, r), r.Connect("--intent", "AUTH")
	answer := make(chan string, 1)
	go func() {
		result, _ := c.Try("ask_user", remittest.Args{"question": "Which colour?", "options": []string{"red", "blue"}})
		answer <- result.Get("response")
	}()
	asked := p.await(ada, "An agent asks", "│ Which colour?", "│ blue")
	_, command, _ := strings.Cut(asked.text, "/answer ")
	id, _ := cutWord(command)
	p.write("/approve "+id, "not an approval")
	p.write("/answer "+id, "did not work")
	p.reply(asked, "no", "Answered "+id)
	p.reply(asked, "blue", "already answered")
	if got := <-answer; got != "no" {
		t.Errorf("the agent got %q", got)
	}

	p.write("/advise auth Keep the old tokens", "under AUTH")
	holds(t, c.OK("read_file", remittest.Args{"path": "auth/a.txt"}).Text, "Ada advises: Keep the old tokens")
	p.write("/advise PAY Hurry", "no open intent")
}
