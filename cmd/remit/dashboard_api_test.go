//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// dashPage makes the calls of a page that is signed in.
type dashPage struct {
	t       testing.TB
	base    string
	headers dashHeaders
}

func dashSignIn(t *testing.T, r *remittest.Repo) dashPage {
	base := r.ServeHTTP()
	_, secret := dashTicket(r, base)
	_, header, body := dashCall(t, base+"/api/session", `{"ticket":"`+secret+`"}`, dashHeaders{"Origin": base})
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	return dashPage{t, base, dashHeaders{"Origin": base, "Cookie": cookie, "X-Remit-Session": dashField(t, body, "token")}}
}

// dashField returns the first string in some JSON that has a name.
func dashField(t testing.TB, text, name string) (value string) {
	t.Helper()
	_, rest, _ := strings.Cut(text, `"`+name+`":`)
	if err := json.NewDecoder(strings.NewReader(rest)).Decode(&value); err != nil {
		t.Fatalf("no %s in %s", name, text)
	}
	return value
}

// call returns the first line of the answer.
func (p dashPage) call(method, path, body string) string {
	p.t.Helper()
	req, err := http.NewRequestWithContext(p.t.Context(), method, p.base+"/api/"+path+"&workspace=shop", strings.NewReader(body))
	if err != nil {
		p.t.Fatal(err)
	}
	for name, value := range p.headers {
		req.Header.Set(name, value)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		p.t.Fatal(err)
	}
	defer res.Body.Close()
	line, _ := bufio.NewReader(res.Body).ReadString('\n')
	return line
}

func (p dashPage) get(path string) string { return p.call(http.MethodGet, path, "") }

// act fails unless the answer holds a text. "{}" is a plain success.
func (p dashPage) act(do, id string, more remittest.Args, want string) {
	p.t.Helper()
	fields := remittest.Args{"do": do, "id": id}
	for name, value := range more {
		fields[name] = value
	}
	body, _ := json.Marshal(fields)
	if got := p.call(http.MethodPost, "act?", string(body)); !strings.Contains(got, want) {
		p.t.Fatalf("%s %s got %s, want %s", do, id, got, want)
	}
}

func TestDashboardDecidesOnlyTheViolationThatWasShown(t *testing.T) {
	r := dashRepo(t, `sandbox: {mode: "off"}`)
	r.Write("stray.sh", "mkdir -p 'app/[id]' app/i; echo 1 | tee 'app/[id]/page' app/i/page >other")
	r.Connect("--intent", "INT-1").Call("execute_command", remittest.Args{"command": "sh stray.sh"})
	p := dashSignIn(t, r)
	id := dashField(t, p.get("live?"), "group")
	seen := func() remittest.Args { return remittest.Args{"seen": dashField(t, p.get("violation?id="+id), "seen")} }
	wantAll(t, p.get("violation?id="+id), "Outside the scope of INT-1", "+++ b/app/i/page", "+++ b/other")

	before, stamp := seen(), p.get("stamp?")
	r.Write("other", "a person's edit\n")
	if p.get("stamp?") == stamp {
		t.Error("an edit left the stamp as it was")
	}
	p.act("resolve", id, before, "has changed since it was shown")
	p.act("restore", id, before, "has changed since it was shown")
	p.act("resolve", "app/[id]/page", seen(), "{}")
	p.act("restore", id, seen(), "{}")
	p.act("resolve", id, nil, "no longer stands")
	if !r.Exists("app/[id]/page") || r.Exists("app/i/page") || r.Exists("other") {
		t.Errorf("the files are not as the person decided:\n%s", r.Git("status", "--short"))
	}
}

func TestDashboardApprovesOnlyTheWorkThatWasShown(t *testing.T) {
	r := dashRepo(t, "")
	p, c := dashSignIn(t, r), r.Connect("--intent", "INT-1")
	c.OK("write_to_file", remittest.Args{"path": "src/new.txt", "content": "first\n"})
	asked := c.Refused(fault.ApprovalRequired, "complete_intent", nil).Error.Details["approval_id"].(string)
	review := func() string { return p.get("review?id=INT-1") }
	wantAll(t, review(), "+first", asked, `"current":true`)
	if strings.Contains(review(), "outdated") {
		t.Errorf("the request is outdated at once: %s", review())
	}
	shown := remittest.Args{"seen": dashField(t, review(), "digest")}

	r.Write("src/new.txt", "second\n")
	wantAll(t, review(), "+second", `"outdated":true`)
	p.act("approve", asked, shown, "has changed since it was shown")
	p.act("intent-complete", "INT-1", shown, "has changed since it was shown")
	p.act("intent-send-back", "INT-1", remittest.Args{"text": "Say more", "seen": "PENDING"}, "has changed since it was shown")
	p.act("intent-send-back", "INT-1", remittest.Args{"text": "Say more", "seen": "IN_PROGRESS"}, "{}")
	wantAll(t, p.get("live?"), `"reason":"Say more"`)

	// With no agent to repeat the call, the person's approval completes it.
	p.act("intent-complete", "INT-1", nil, "{")
	remittest.Eventually(t, "the person is asked", func() bool { return strings.Contains(review(), `"sign_off"`) })
	_, signOff, _ := strings.Cut(review(), `"sign_off"`)
	p.act("approve", dashField(t, signOff, "id"), nil, "{}")
	remittest.Eventually(t, "it has its receipt", func() bool { return strings.Contains(review(), `"of_receipt":true`) })
	wantAll(t, review()+p.get("intent?id=INT-1"), "+second", `"holds":true`)
	p.act("intent-block", "INT-1", nil, "no work to stop")
	p.act("intent-reopen", "INT-1", remittest.Args{"seen": "BLOCKED"}, "has changed since it was shown")
	p.act("intent-reopen", "INT-1", remittest.Args{"seen": "COMPLETED"}, "{}")
}

func TestDashboardEditsIntents(t *testing.T) {
	r := dashRepo(t, "")
	p := dashSignIn(t, r)
	wantAll(t, p.get("scope?globs="+url.QueryEscape("src\n!src/b.txt\nnew\n.orchestration")), `"files":["src/a.txt"]`, `"unmatched":["new"]`)
	wantAll(t, p.get("scope?globs=../up"), "VALIDATION_ERROR")
	later := remittest.Args{"name": "Later", "owned_scope": []string{"lib"}, "workflow": "tdflow"}
	p.act("intent-add", "new", remittest.Args{"intent": later}, `"id":"INT-later"`)
	p.act("intent-scope", "INT-later", remittest.Args{"from": []string{"other"}, "to": []string{"docs"}}, "has changed since it was shown")
	p.act("intent-scope", "INT-later", remittest.Args{"from": []string{"lib"}, "to": []string{"docs"}}, "{}")
	p.act("intent-phase", "INT-later", remittest.Args{"text": "refactor", "seen": "green"}, "has changed since it was shown")
	p.act("intent-phase", "INT-later", remittest.Args{"text": "green", "seen": "red"}, "{}")
	wantAll(t, p.get("live?"), `"owned_scope":["docs"]`, `"name":"green"`)
	p.act("intent-guide", "INT-none", nil, "shop has no intent")

	c := r.Connect("--patience", "1ms")
	question := c.OK("ask_user", remittest.Args{"question": "Which?"}).Get("taskId")
	p.act("answer", question, nil, "the answer is empty")
	p.act("answer", question, remittest.Args{"text": strings.Repeat("é", 4001)}, "4001 characters")
	p.act("dismiss", question, remittest.Args{"text": "Neither"}, "sends no words")
	p.act("answer", question, remittest.Args{"option": "red", "text": "but\ndarker"}, "{}")
	wantAll(t, c.OK("task_status", remittest.Args{"taskId": question}).Text, `red\n\nbut\ndarker`)
}

func TestDashboardFindsAFilesRecords(t *testing.T) {
	r := dashRepo(t, "autonomy: autonomous")
	p, c := dashSignIn(t, r), r.Connect("--intent", "INT-1")
	made := c.OK("write_to_file", remittest.Args{"path": "src/deep/cart.ts", "content": "import './x';\n"}).Get("trace_id")
	c.OK("move_file", remittest.Args{"from": "src/deep/cart.ts", "to": "src/basket.ts"})
	c.OK("execute_command", remittest.Args{"command": "for i in $(seq 10 39); do echo $i >src/n$i.txt; done"})
	for query, want := range map[string][]string{
		"ledger?path=cart.ts":                         {made, `"also":["src/basket.ts"]`},
		"ledger?path=basket.ts&also=src/deep/cart.ts": {made},
		"ledger?path=art.ts":                          {`"records":[]`},
		"ledger?path=src/*9.txt":                      {"src/n39.txt:1", "and 27 other files"},
		"record?id=" + made:                           {"+import './x';"},
		"files?search=BASKET":                         {`"path":"src/basket.ts","intents":["INT-1"]`},
		"file?path=src/basket.ts":                     {made},
		"file?path=src/deep/cart.ts":                  {"shop has no file src/deep/cart.ts now"},
		"graph?under=src&only=files&skip=900":         {`"id":"src/basket.ts"`, `"skip":0`},
	} {
		wantAll(t, p.get(query), want...)
	}
	if err := os.Rename(r.Dir, r.Dir+"-moved"); err != nil {
		t.Fatal(err)
	}
	if got := p.get("file?path=src/a.txt"); !strings.Contains(got, `"error"`) {
		t.Errorf("a repository that has moved still shows a file: %s", got)
	}
}

func TestDashboardRecordsWhatATaskIsTold(t *testing.T) {
	r := taskRepo(t, "", `remit task ask Which >src/n.txt`)
	r.Worker()
	p, id := dashSignIn(t, r), r.Delegate("Count")
	asked := r.AwaitTask(id, task.WaitingInput).Question.Asked
	waits := r.Delegate("Count again")
	p.act("task-guide", waits, remittest.Args{"text": "Be brief"}, "{}")
	p.act("task-cancel", waits, remittest.Args{"text": "Not needed"}, "{}")
	p.act("task-respond", id, remittest.Args{"text": "this one", "seen": asked.Add(-1)}, "has changed since it was shown")
	p.act("task-respond", id, remittest.Args{"text": "this one", "seen": asked}, "{}")
	r.AwaitTask(id, task.Completed)
	wantAll(t, p.get("task-diff?id="+id)+p.get("task-diff?id="+waits)+p.get("task?id="+id), "+this one", "No change of this task", "Attempt 1")
	var told []string
	for _, record := range r.Records(trace.Task) {
		if record.ToolName == "dashboard" && record.Detail("by") != "" {
			told = append(told, record.Detail("response"))
		}
	}
	if got := strings.Join(told, "; "); got != "Be brief; Not needed; this one" {
		t.Errorf("the ledger has: %s", got)
	}
}
