//go:build unix

package chat

import (
	"strings"
	"testing"
	"time"

	"remit/internal/task"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func TestATaskFromItsDraftToItsReport(t *testing.T) {
	t.Parallel()
	r := newShop(t, "verify: {build: grep -q blue auth/a.txt}", `hold go; for i in 1 2 3 4 5 6; do echo step $i; done
		remit task ask "Which colour?" >auth/a.txt; remit task ask "Which size?" >auth/new.txt; echo All done.`)
	r.Worker()
	p := newPhone(t, r)
	stale := p.write("Paint it red", "Give this to an agent in shop, under AUTH?", "│ Paint it red")
	draft := p.write("/etc/motd is dull: paint it", "Give this")
	p.reply(stale, "yes", "not your newest draft")
	p.deliver(p.message(bob, "/yes"), "No task of yours")
	holds(t, r.Remit("task", "list", "--json").OK(), "[]")

	id := taskIn(p.reply(draft, "yes", "is queued for script, in shop (AUTH)"))
	p.reply(draft, "yes", "No task of yours")
	p.await(ada, id+" is running")
	p.write("/status", "Tasks:", id+", shop (AUTH), running: /etc/motd is dull")
	p.write("/show "+id, "has no diff")
	p.write("/answer "+id+" blue", "no question open")
	r.Write(r.Home+"/go", "")

	colour := p.await(ada, "Which colour?", id+" asks")
	if strings.Contains(colour.text, "step") {
		t.Errorf("progress floods the chat:\n%s", colour.text)
	}
	p.reply(colour, "blue", "I have answered "+id)
	p.await(ada, "Which size?")
	p.reply(colour, "green", "may answer another question", "Which size?")
	early := p.message(ada, "/answer "+id+" green")
	early.Time = time.Now().Add(-4 * time.Minute)
	p.deliver(early, "may answer another question")
	p.write("/answer "+id+" large", "I have answered")

	p.restart()
	report := p.await(ada, id+" has completed", "│ new auth/new.txt", "│ edited auth/a.txt", "│ build passed", "All done.")
	p.news(ada)
	p.reply(report, "/show", "│ +blue", "│ +large")
	p.reply(report, "/status", "has completed")
	if told := p.take(bob).text; strings.Contains(told, "has completed") || !strings.Contains(told, "Which size?") {
		t.Errorf("somebody who does not follow the task was told:\n%s", told)
	}
	holds(t, decisions(r, trace.Task), "assigned by Ada via phone; answered by Ada via phone; answered by Ada via phone")
	r.Remit("trace", "verify").OK()
}

func TestAdvisingAndCancellingATask(t *testing.T) {
	t.Parallel()
	r := newShop(t, "", `case $prompt in *"Be brief"*) echo heeded; hold never >/dev/null;; *) echo x >auth/a.txt; hold go;; esac`)
	r.Worker()
	p := newPhone(t, r)
	p.write("/task", "Say what is to be done")
	p.write("/task "+strings.Repeat("x", 2001), "did not work")
	p.write("Never mind", "Give this")
	p.write("/cancel", "Dropped")

	queued := p.write("/task Write a lot", "is queued")
	id := taskIn(queued)
	says := func(message string) {
		remittest.Eventually(t, "the agent says "+message, func() bool { return r.Task(id).Progress.Message == message })
	}
	says("holding")
	p.write("/cancel", "Say which")
	p.reply(queued, "Be brief", "I have advised "+id)
	r.Write(r.Home+"/go", "")
	says("heeded")
	p.reply(queued, "/cancel it is too late", "I have stopped")
	p.await(ada, id+" was cancelled", "Nothing has landed")
	r.AwaitTask(id, task.Cancelled)
	p.write("/advise "+id+" Go on", "did not work")
	holds(t, decisions(r, trace.Task), "advised by Ada via phone", "stopped by Ada via phone")
}

func TestAGroupIsToldOnlyOfItsOwnTasks(t *testing.T) {
	t.Parallel()
	r := newShop(t, `verify: {build: "echo broken; exit 1"}`, `date +%N >>auth/a.txt`)
	r.Worker()
	p := newPhone(t, r)
	other := askToDelete(r.Connect("--intent", "AUTH"), "auth/b.txt")
	m := p.message(ada, "@remit /task Break it")
	m.Chat = group
	id := taskIn(p.deliver(m, "is queued"))
	p.restart()
	if told := p.await(group, id+" has failed", "Nothing has landed", "build FAILED", "Kept on the branch remit/"+id); strings.Contains(told.text, other) {
		t.Errorf("the group was told:\n%s", told.text)
	}
}
