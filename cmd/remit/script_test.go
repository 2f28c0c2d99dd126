package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"remit/internal/testing/remittest"
)

// TestScripts runs the stories in testdata/script against the built binary.
// Besides testscript's own commands they have:
//
//	repo                      make the folder a git repository, with all committed
//	connect NAME [FLAGS]      start `remit serve`; later calls go to it
//	use NAME                  send later calls to another connection
//	[!] call TOOL [JSON]      call a tool; stdout is its text, and ! expects a refusal
//	[!] resource URI          read a resource into stdout
//	[!] prompt NAME [JSON]    get a prompt into stdout
//	capture VAR REGEXP        set VAR to the first group that matches in stdout
//	status N PROGRAM [ARGS]   run a program, which must exit with N
//
// $VAR is expanded inside JSON too. A call with no connection starts one.
func TestScripts(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			home := t.TempDir()
			env.Vars = append(env.Vars, remittest.Env(t, home)...)
			env.Values[storyKey{}] = &story{clients: map[string]*mcp.ClientSession{}}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": scriptRepo, "connect": scriptConnect, "use": scriptUse, "call": scriptCall,
			"resource": scriptResource, "prompt": scriptPrompt, "capture": scriptCapture, "status": scriptStatus,
		},
	})
}

type storyKey struct{}

type story struct {
	clients map[string]*mcp.ClientSession
	current *mcp.ClientSession
}

func storyOf(ts *testscript.TestScript) *story { return ts.Value(storyKey{}).(*story) }

func scriptRepo(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "-q", "-b", "main"))
	ts.Check(os.WriteFile(ts.MkAbs(filepath.Join(".git", "info", "exclude")), []byte("/.tmp/\n"), 0o644))
	ts.Check(ts.Exec("git", "add", "-A"))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "start"))
}

func scriptConnect(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", "-c", "command -v remit; env -0"))
	binary, env, _ := strings.Cut(ts.ReadFile("stdout"), "\n")
	in := remittest.Repo{Dir: ts.MkAbs("."), Env: strings.Split(strings.TrimSuffix(env, "\x00"), "\x00")}
	cmd := in.Command(binary, append([]string{"serve"}, args[1:]...)...)
	client := mcp.NewClient(&mcp.Implementation{Name: args[0], Version: "1"}, nil)
	session, err := client.Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil)
	ts.Check(err)
	ts.Defer(func() { session.Close() })
	storyOf(ts).clients[args[0]], storyOf(ts).current = session, session
}

func scriptUse(ts *testscript.TestScript, _ bool, args []string) {
	if storyOf(ts).current = storyOf(ts).clients[args[0]]; storyOf(ts).current == nil {
		ts.Fatalf("there is no connection %s", args[0])
	}
}

func clientOf(ts *testscript.TestScript) *mcp.ClientSession {
	if storyOf(ts).current == nil {
		scriptConnect(ts, false, []string{"agent"})
	}
	return storyOf(ts).current
}

func scriptJSON(ts *testscript.TestScript, args []string, into any) {
	if len(args) > 1 {
		expanded := regexp.MustCompile(`\$[A-Z_]+`).ReplaceAllStringFunc(args[1], func(name string) string { return ts.Getenv(name[1:]) })
		ts.Check(json.Unmarshal([]byte(expanded), into))
	}
}

func expectRefusal(ts *testscript.TestScript, want, refused bool, text string) {
	fmt.Fprintln(ts.Stdout(), text)
	if want != refused {
		ts.Fatalf("refused is %v, but should be %v", refused, want)
	}
}

func scriptCall(ts *testscript.TestScript, neg bool, args []string) {
	arguments := map[string]any{}
	scriptJSON(ts, args, &arguments)
	res, err := clientOf(ts).CallTool(context.Background(), &mcp.CallToolParams{Name: args[0], Arguments: arguments})
	ts.Check(err)
	expectRefusal(ts, neg, res.IsError, res.Content[0].(*mcp.TextContent).Text)
}

func scriptResource(ts *testscript.TestScript, neg bool, args []string) {
	res, err := clientOf(ts).ReadResource(context.Background(), &mcp.ReadResourceParams{URI: args[0]})
	if err != nil {
		expectRefusal(ts, neg, true, err.Error())
		return
	}
	expectRefusal(ts, neg, false, res.Contents[0].Text)
}

func scriptPrompt(ts *testscript.TestScript, neg bool, args []string) {
	arguments := map[string]string{}
	scriptJSON(ts, args, &arguments)
	res, err := clientOf(ts).GetPrompt(context.Background(), &mcp.GetPromptParams{Name: args[0], Arguments: arguments})
	if err != nil {
		expectRefusal(ts, neg, true, err.Error())
		return
	}
	expectRefusal(ts, neg, false, res.Messages[0].Content.(*mcp.TextContent).Text)
}

func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("stdout has no match for %s", args[1])
	}
	ts.Setenv(args[0], match[len(match)-1])
}

func scriptStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, but should be %s", got, args[0])
	}
}
