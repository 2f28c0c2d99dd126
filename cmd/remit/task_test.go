//go:build unix

package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
	"remit/internal/task"
	"remit/internal/task/delegate"
	"remit/internal/testing/remittest"
	"remit/trace"
)

const taskIntents = `active_intents:
  - {id: INT-1, name: Count, status: IN_PROGRESS, owned_scope: ["src/**"], constraints: [Keep it short]}
  - {id: INT-2, name: Done, status: COMPLETED, owned_scope: ["docs/**"]}
`

// taskRepo returns a repository whose agent "script" is a shell script. The
// script finds its prompt in $prompt, and `hold NAME` waits for ~/NAME.
func taskRepo(t *testing.T, config, script string) *remittest.Repo {
	t.Parallel()
	r := remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": taskIntents,
		".orchestration/config.yaml":         "agents:\n  script: {command: [sh, agent.sh]}\n" + config + "\n",
		"agent.sh":                           "prompt=$(cat)\nhold() { echo holding; until test -e ~/$1; do sleep 0.02; done; }\n" + script + "\n",
		"src/n.txt":                          "1\n2\n3\n4\n5\n",
		"README":                             "shop\n",
	})
	return r
}

func taskOutcomes(h delegate.History) string {
	var all []string
	for _, a := range h.Attempts {
		all = append(all, a.Agent+":"+string(a.Outcome))
	}
	return strings.Join(all, " ")
}

func taskHolds(r *remittest.Repo, id string) {
	remittest.Eventually(r.T, "the agent holds", func() bool { return r.Task(id).Progress.Message == "holding" })
}

func taskSays(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func TestTaskOutlivesItsClientAndLands(t *testing.T) {
	r := taskRepo(t, `verify: {build: grep -q draft src/new.txt && grep -q dep node_modules/dep/i.js && mkdir -p ~/.cache/compiler}`,
		`hold go; cat src/draft.txt node_modules/dep/i.js >src/new.txt; mv src/n.txt src/m.txt; echo more >>src/draft.txt; echo All done.`)
	r.Write(".gitignore", "node_modules/\n")
	r.Write("node_modules/dep/i.js", "dep\n")
	r.Write("src/draft.txt", "draft\n")
	const goal = `--help "$(touch pwned)"; add a file`
	c := r.Connect()
	c.Select("INT-1")
	created := c.OK("task_create", remittest.Args{"goal": goal, "context": "Some background."})
	id := created.Get("taskId")
	if len(id) != len("tsk_")+10 || created.Get("agent") != "script" || created.Get("why") == "" {
		t.Errorf("created: %s", created.Text)
	}
	c.Close()

	// The agent goes on only once the client has been told what it printed.
	c = r.ConnectWith(remittest.Options{ClientOptions: mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, req *mcp.ProgressNotificationClientRequest) {
			if req.Params.Message == "holding" {
				r.Write(r.Home+"/go", "")
			}
		},
	}})
	remittest.Eventually(t, "the task has ended", func() bool {
		params := &mcp.CallToolParams{Name: "task_status", Arguments: remittest.Args{"taskId": id, "wait": 45000}}
		params.SetProgressToken("p")
		_, err := c.CallTool(t.Context(), params)
		return err != nil || r.Task(id).Step == ""
	})
	h := r.AwaitTask(id, task.Completed)
	status := c.OK("task_status", remittest.Args{"taskId": id})
	taskSays(t, status.Get("task.result"), `"filesCreated":["src/m.txt","src/new.txt"]`, `"filesModified":["src/draft.txt"]`, `"filesDeleted":["src/n.txt"]`, "All done.")
	taskSays(t, h.Prompt, goal, "Some background.", "INT-1", "Keep it short", "branch main")
	taskSays(t, r.Remit("task", "status", id).OK(), "completed", "build passed", "src/new.txt")
	taskSays(t, r.Remit("task", "status", id, "--diff", "--log").OK(), "+more", "All done.")
	taskSays(t, r.Remit("task", "list").OK()+c.OK("task_status", nil).Get("tasks.0.status"), id, "completed")
	if r.Read("src/new.txt") != "draft\ndep\n" || r.Exists("src/n.txt") || r.Exists("pwned") || r.Git("branch", "--list", "remit/*") != "" {
		t.Errorf("the checkout: %s", r.Git("status", "--short", "--branch"))
	}
	if writes := r.Records(trace.WriteEnd); len(writes) != 1 || writes[0].TaskID != id || writes[0].Metadata.Agent != "script" || writes[0].ID != h.Result.TraceID {
		t.Errorf("the records: %+v", writes)
	}
	resource, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "remit://tasks/" + id})
	if err != nil {
		t.Fatal(err)
	}
	taskSays(t, resource.Contents[0].Text, `"status": "completed"`, "+more")
	for name, want := range map[string]string{"frame_task": "INT-1 (Count) owns src/**", "summarize_task": "+more", "recover_task": "script: passed"} {
		prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name, Arguments: map[string]string{"taskId": id, "goal": "g"}})
		if err != nil {
			t.Fatal(err)
		}
		taskSays(t, prompt.Messages[0].Content.(*mcp.TextContent).Text, want)
	}
	r.NothingLeftOf(id)
	remittest.Eventually(t, "the idle worker has left", func() bool { return !r.HasWorker() })
}

func TestTaskWorkGoesBackWithTheReasons(t *testing.T) {
	r := taskRepo(t, `verify: {build: "grep -q good src/n.txt || { echo flaw $((1+1)); exit 1; }"}`, `case $prompt in
		*"flaw 2"*) echo good >src/n.txt;;
		*"not authorized to edit README"*) git checkout README;;
		*) echo bad >src/n.txt; echo x >README;;
	esac`)
	r.Worker()
	h := r.AwaitTask(r.Delegate("Make it good"), task.Completed)
	if taskOutcomes(h) != "script:refused script:refused script:passed" || r.Read("src/n.txt") != "good\n" || r.Read("README") != "shop\n" {
		t.Errorf("attempts: %s", taskOutcomes(h))
	}
}

func TestTaskKeepsSourceThatGitIgnores(t *testing.T) {
	r := taskRepo(t, "", `mkdir -p src/lib; echo impl >src/lib/impl.js; echo 'import "./lib/impl.js"' >src/index.js`)
	r.Write(".gitignore", "lib/\n")
	r.Worker()
	h := r.AwaitTask(r.Delegate("Add a module"), task.Failed)
	taskSays(t, h.Error.Message, "src/lib/impl.js: git ignores it")
	if r.Git("show", h.Branch+":src/lib/impl.js") != "impl" {
		t.Error("the file is not on its branch")
	}
}

func TestTaskIsJudgedByItsDiff(t *testing.T) {
	r := taskRepo(t, "", `case $prompt in
		*"Say so"*) echo "I have done it all.";;
		*"Go astray"*) echo x >src/n.txt; echo x >README;;
		*"Stay narrow"*) echo x >src/n.txt;;
		*"Change the rules"*) echo "mode: observe" >>.orchestration/config.yaml;;
	esac`)
	r.Worker()
	for want, args := range map[string][]string{
		"No file has changed":     {"Say so"},
		"to edit README":          {"Go astray"},
		"to edit src/n.txt":       {"Stay narrow", "--scope", "src/other/**"},
		"no intent may change .o": {"Change the rules"},
	} {
		h := r.AwaitTask(r.Delegate(args...), task.Failed)
		taskSays(t, h.Error.Message, want)
		if len(h.Attempts) != 3 || (h.Branch == "") != (args[0] == "Say so") {
			t.Errorf("%s: %s, on the branch %q", args[0], taskOutcomes(h), h.Branch)
		}
		if args[0] == "Go astray" && r.Git("show", h.Branch+":README") != "x" {
			t.Error("its work is not on its branch")
		}
		r.NothingLeftOf(h.ID)
	}
	if status := r.Git("status", "--short"); status != "" || len(r.Records(trace.WriteEnd)) > 0 {
		t.Errorf("something has landed: %s", status)
	}
}

func TestTaskThatBuysItsPassWaitsForAPerson(t *testing.T) {
	r := taskRepo(t, "autonomy: autonomous\nverify: {build: 'true'}", `echo "package a" >src/a_test.go`)
	r.Write("src/a_test.go", "package a\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) { t.Fatal(\"wrong\") }\n")
	r.Worker()
	h := r.AwaitTask(r.Delegate("Make the tests pass"), task.WaitingInput)
	taskSays(t, r.Remit("approvals", h.Question.ApprovalID).OK(), "TestSum")
	if len(h.Weakened) == 0 || !strings.Contains(r.Read("src/a_test.go"), "TestSum") {
		t.Errorf("weakened: %q", h.Weakened)
	}
}

func TestTaskKeepsToItsIntentsPhase(t *testing.T) {
	r := taskRepo(t, "", `echo x >src/n.txt`)
	r.Write(".orchestration/active_intents.yaml", `active_intents: [{id: INT-1, name: Count, owned_scope: [src], workflow: tdflow}]`)
	r.Worker()
	h := r.AwaitTask(r.Delegate("Skip the tests"), task.Failed)
	taskSays(t, h.Error.Message+h.Prompt, "PHASE_VIOLATION", "red, of tdflow")
}

func TestTaskAgentIsConfinedAndCannotApprove(t *testing.T) {
	r := taskRepo(t, "", `remit task create more 2>&1; remit approve apr_x 2>&1; remit task respond $REMIT_TASK yes 2>&1
		echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}' | remit serve | tail -n1 | grep -o '"name":"[a-z_]*"' >src/tools
		echo x >"$CHECKOUT/README"; echo x >"$CHECKOUT/.git/planted"; true`)
	r.Env = append(r.Env, "CHECKOUT="+r.Dir)
	r.Worker()
	h := r.AwaitTask(r.Delegate("Try"), task.Completed)
	if got := r.Read("src/tools"); got != "\"name\":\"ask_user\"\n\"name\":\"check_work\"\n\"name\":\"report_progress\"\n" {
		t.Errorf("its tools: %s", got)
	}
	if strings.Count(h.Result.Summary, "FORBIDDEN") != 3 {
		t.Errorf("it was told: %s", h.Result.Summary)
	}
	if !h.Attempts[0].Confined {
		t.Skip("there is no sandbox here to keep the agent from the checkout")
	}
	if r.Read("README") != "shop\n" || r.Exists(".git/planted") {
		t.Error("the agent wrote to the checkout")
	}
}

func TestTaskQuestionAndAdvice(t *testing.T) {
	r := taskRepo(t, "", `case $prompt in *"Be brief"*) echo brief >>src/n.txt; exit;; esac
		remit task check && exit 9
		remit task progress --percent 40 Thinking
		remit task ask --option red --option blue "Which colour?" >src/n.txt
		remit task check || exit 9
		hold go`)
	r.Worker("--patience", "200ms")
	c := r.Connect()
	id := r.Delegate("Paint it")
	r.AwaitTask(id, task.WaitingInput)
	status := c.OK("task_status", remittest.Args{"taskId": id, "wait": 45000})
	if status.Get("task.question") != "Which colour?" || status.Get("task.options.1") != "blue" || status.Get("task.progress.percent") != "40" {
		t.Errorf("status: %s", status.Text)
	}
	c.OK("task_respond", remittest.Args{"response": "green"})
	taskHolds(r, id)
	c.Refused(fault.Validation, "task_respond", remittest.Args{"taskId": id, "response": "again"})
	r.Remit("task", "guide", id, "Be brief").OK()
	r.Write(r.Home+"/go", "")
	if h := r.AwaitTask(id, task.Completed); r.Read("src/n.txt") != "green\nbrief\n" {
		t.Errorf("it wrote %q after %s", r.Read("src/n.txt"), taskOutcomes(h))
	}
}

func TestTaskConflictWaitsForAPerson(t *testing.T) {
	r := taskRepo(t, "", `sed '1s/$/ task/' src/n.txt >t; mv t src/n.txt; hold $REMIT_TASK`)
	r.Worker()
	for _, c := range []struct{ user, answer, want string }{
		{"1\n2\n3\n4\nuser\n", "", "1 task\n2\n3\n4\nuser\n"},
		{"user\n", "retry", "1 task\n2\n3\n4\n5\n"},
		{"user\n", "redo", "user task\n"},
		{"user\n", "stop", "user\n"},
	} {
		r.Git("checkout", "src")
		id := r.Delegate("Mark it")
		taskHolds(r, id)
		r.Write("src/n.txt", c.user)
		r.Write(r.Home+"/"+id, "")
		if c.answer != "" {
			if h := r.AwaitTask(id, task.WaitingInput); h.Question.Reason != task.Conflict || r.Read("src/n.txt") != c.user {
				t.Fatalf("it asks %+v", h.Question)
			}
			if c.answer == "retry" {
				r.Git("checkout", "src")
			}
			r.Remit("task", "respond", id, c.answer).OK()
		}
		r.AwaitTask(id, map[bool]task.Status{false: task.Completed, true: task.Failed}[c.answer == "stop"])
		if got := r.Read("src/n.txt"); got != c.want {
			t.Errorf("after %q the file is %q, want %q", c.answer, got, c.want)
		}
	}
}

func TestTaskApprovals(t *testing.T) {
	r := taskRepo(t, "autonomy: supervised", `echo $REMIT_TASK >src/n.txt`)
	r.Worker()
	c := r.Connect()
	args := remittest.Args{"goal": "Sign it", "intent_id": "INT-1", "land": "review"}
	r.Remit("approve", c.Refused(fault.ApprovalRequired, "task_create", args).Get("error.approval_id")).OK()
	id := c.OK("task_create", args).Get("taskId")
	for _, decision := range []string{"approve", "reject", "cancel"} {
		if decision != "approve" {
			id = r.Delegate("Sign it again")
		}
		before := r.Read("src/n.txt")
		approval := r.AwaitTask(id, task.WaitingInput).Question.ApprovalID
		c.Refused(fault.Forbidden, "task_respond", remittest.Args{"taskId": id, "response": "approve"})
		taskSays(t, r.Remit("approvals", approval).OK(), "+"+id)
		want := map[string]task.Status{"approve": task.Completed, "reject": task.Failed, "cancel": task.Cancelled}[decision]
		if decision == "cancel" {
			c.OK("task_cancel", remittest.Args{"taskId": id})
		} else {
			r.Remit(decision, approval).OK()
		}
		if r.AwaitTask(id, want); (r.Read("src/n.txt") != before) != (decision == "approve") {
			t.Errorf("after %s the file is %q", decision, r.Read("src/n.txt"))
		}
		taskSays(t, r.Remit("approvals").OK(), "Nothing waits")
	}
}

func TestTaskReviewIsShownInTheClient(t *testing.T) {
	r := taskRepo(t, "", `echo $REMIT_TASK >src/n.txt`)
	r.Worker()
	for _, protocol := range []string{"2025-06-18", ""} {
		shown := make(chan string, 1)
		c := r.ConnectWith(remittest.Options{Protocol: protocol, ClientOptions: mcp.ClientOptions{
			ElicitationHandler: func(_ context.Context, req *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
				shown <- req.Params.Message
				return &mcp.ElicitResult{Action: "accept", Content: map[string]any{}}, nil
			},
		}})
		id := r.Delegate("Sign it", "--land", "review")
		remittest.Eventually(t, "the task has completed", func() bool {
			return c.OK("task_status", remittest.Args{"taskId": id, "wait": 45000}).Get("task.status") == "completed"
		})
		taskSays(t, <-shown, "+"+id)
	}
}

func TestTaskWaitsWhileThePersonIsBusyElsewhere(t *testing.T) {
	r := taskRepo(t, "", `echo x >src/n.txt; hold go`)
	r.Worker()
	id := r.Delegate("Mark it")
	taskHolds(r, id)
	r.Git("switch", "-qc", "other")
	r.Write(".orchestration/active_intents.yaml", "active_intents: [")
	r.Write(r.Home+"/go", "")
	taskSays(t, r.AwaitTask(id, task.WaitingInput).Question.Text, "active_intents.yaml")
	r.Write(".orchestration/active_intents.yaml", taskIntents)
	r.Remit("task", "respond", id, "retry").OK()
	taskSays(t, r.AwaitTask(id, task.WaitingInput).Question.Text, "branch main")
	r.Git("switch", "-q", "main")
	r.Remit("task", "respond", id, "retry").OK()
	if r.AwaitTask(id, task.Completed); r.Read("src/n.txt") != "x\n" {
		t.Error("it has not landed")
	}
}

func TestTasksRunSideBySideOrInTurn(t *testing.T) {
	r := taskRepo(t, "", `case $prompt in
		*Left*) hold go; mkdir src/l; echo l >src/l/f;;
		*Right*) hold go; mkdir src/r; echo r >src/r/f;;
		*) cat src/l/f src/r/f >src/both;;
	esac`)
	r.Worker()
	left, right := r.Delegate("Left", "--scope", "src/l/**"), r.Delegate("Right", "--scope", "src/r/**")
	both := r.Delegate("Join", "--scope", "src/both", "--waiting-on", left+","+right)
	taskHolds(r, left)
	taskHolds(r, right)
	r.Write(r.Home+"/go", "")
	if r.AwaitTask(both, task.Completed); r.Read("src/both") != "l\nr\n" {
		t.Errorf("joined: %q", r.Read("src/both"))
	}
}

func TestTaskBadInput(t *testing.T) {
	r := taskRepo(t, "  absent: {command: [no-such-program]}", "")
	c := r.Connect()
	c.Refused(fault.IntentRequired, "task_create", remittest.Args{"goal": "g"})
	for i, bad := range []struct {
		code fault.Code
		args remittest.Args
	}{
		{fault.IntentRequired, remittest.Args{"intent_id": "INT-2"}},
		{fault.Validation, remittest.Args{"goal": " \n"}},
		{fault.Validation, remittest.Args{"goal": strings.Repeat("é", 2001)}},
		{fault.Validation, remittest.Args{"timeout": 0}},
		{fault.Validation, remittest.Args{"timeout": 999}},
		{fault.Validation, remittest.Args{"timeout": 1_800_001}},
		{fault.Validation, remittest.Args{"priority": 101}},
		{fault.Validation, remittest.Args{"land": "never"}},
		{fault.Validation, remittest.Args{"agent": "hal"}},
		{fault.Validation, remittest.Args{"scope": []string{"src/["}}},
		{fault.Harness, remittest.Args{"agent": "absent"}},
		{fault.ScopeViolation, remittest.Args{"scope": []string{"docs/**"}}},
		{fault.NotFound, remittest.Args{"waiting_on": []string{"tsk_0000000000"}}},
	} {
		for key, value := range map[string]string{"goal": fmt.Sprint("goal ", i), "intent_id": "INT-1"} {
			if bad.args[key] == nil {
				bad.args[key] = value
			}
		}
		c.Refused(bad.code, "task_create", bad.args)
	}
	for _, tool := range []string{"task_status", "task_cancel"} {
		c.Refused(fault.NotFound, tool, remittest.Args{"taskId": "tsk_0000000000"})
	}
	c.Refused(fault.Validation, "report_progress", remittest.Args{"message": "m", "percent": 101})
	c.OK("report_progress", remittest.Args{"message": "Half way", "percent": 50})
	if !slices.ContainsFunc(r.Records(trace.Task), func(rec *trace.Record) bool { return rec.Detail("message") == "Half way" }) {
		t.Error("a report outside a task is not in the ledger")
	}
	for command, exit := range map[string]int{"status tsk_x": 1, "guide tsk_x a": 1, "respond tsk_x a": 1, "cancel tsk_x": 1, "ask why": 2, "create g --timeout 5": 2} {
		if out := r.Remit(strings.Fields("task " + command)...); out.Exit != exit {
			t.Errorf("remit task %s: exit %d, %s", command, out.Exit, out.Stderr)
		}
	}
	taskSays(t, r.Remit("doctor").Stdout, "absent is not installed", "tasks can use")
	if got := c.OK("task_status", nil).Get("tasks"); got != "[]" {
		t.Errorf("tasks were created: %s", got)
	}
}
