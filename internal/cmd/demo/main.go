// Demo plays an agent against the real remit server, over MCP, in a scratch
// copy of a small project. It fails if any answer is not the expected one.
//
// usage: demo PATH-TO-REMIT SAMPLE.txtar
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/txtar"

	"remit/internal/fault"
	"remit/internal/git"
	"remit/internal/proof/receipt"
	"remit/internal/text/term"
)

type args map[string]any

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: demo PATH-TO-REMIT SAMPLE.txtar")
	}
	if err := play(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

// demo keeps the first error, and does nothing after it.
type demo struct {
	out        *term.Printer
	remit, dir string
	agent      *mcp.ClientSession
	err        error
}

func play(remit, sample string) error {
	shop, err := txtar.ParseFile(sample)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "remit-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	d := &demo{out: term.New(os.Stdout), dir: filepath.Join(scratch, "shop")}
	d.remit, err = filepath.Abs(remit)
	d.err = errors.Join(err, txtar.Write(shop, d.dir))
	d.git("init", "-qb", "main")
	for _, setting := range [][2]string{{"user.name", "Demo"}, {"user.email", "demo@example.com"}, {"commit.gpgsign", "false"}} {
		d.git("config", setting[0], setting[1])
	}
	d.git("add", "-A")
	d.git("commit", "-qm", "The shop")
	d.script()
	if d.agent != nil {
		d.agent.Close()
	}
	return d.err
}

func (d *demo) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), program, args...)
	cmd.Dir, cmd.Stderr = d.dir, os.Stderr
	return cmd
}

func (d *demo) chapter(title string) {
	if d.err == nil {
		d.out.Printf("\n%s", d.out.Paint(term.Bold, "## "+title))
	}
}

func (d *demo) git(args ...string) {
	if d.err == nil {
		_, d.err = git.Runner{Repo: &git.Repo{Root: d.dir}}.Run(context.Background(), args...)
	}
}

// show runs a command as the person would.
func (d *demo) show(args ...string) {
	if d.err != nil {
		return
	}
	typed := "$ remit"
	for _, arg := range args {
		if strings.ContainsAny(arg, " *") {
			arg = "'" + arg + "'"
		}
		typed += " " + arg
	}
	d.out.Printf("\n%s", d.out.Paint(term.Cyan, typed))
	cmd := d.command(d.remit, args...)
	cmd.Stdout = os.Stdout
	d.err = cmd.Run()
}

func (d *demo) connect() {
	if d.err == nil {
		client := mcp.NewClient(&mcp.Implementation{Name: "demo"}, nil)
		d.agent, d.err = client.Connect(context.Background(), &mcp.CommandTransport{Command: d.command(d.remit, "serve")}, nil)
	}
}

// answer is the parts of the tools' results that the demo shows.
type answer struct {
	Error struct {
		Code       fault.Code
		Message    string
		ApprovalID string `json:"approval_id"`
	}
	Diff   string
	Intent struct {
		Scope []string `json:"owned_scope"`
	}
	Checks []struct {
		Name, Summary string
		Passed        bool
		Failures      []receipt.Failure
	}
}

// call calls a tool as the agent would. The answer must have the code, if any,
// and contain wantText.
func (d *demo) call(tool string, arguments args, code fault.Code, wantText string) (a answer) {
	if d.err != nil {
		return a
	}
	subject := ""
	for _, key := range []string{"intent_id", "name", "path", "command"} {
		if value, ok := arguments[key].(string); ok {
			subject = " " + value
		}
	}
	d.out.Printf("\n%s", d.out.Paint(term.Cyan, "agent> "+tool+subject))
	res, err := d.agent.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		d.err = err
		return a
	}
	structured, err := json.Marshal(res.StructuredContent)
	d.err = errors.Join(err, json.Unmarshal(structured, &a))
	if d.err != nil {
		return a
	}
	rightOutcome := code == ""
	if res.IsError {
		rightOutcome = code != "" && a.Error.Code == code
	}
	if !rightOutcome || !strings.Contains(string(structured), wantText) {
		d.err = fmt.Errorf("%s gave an answer that the demo did not expect: %s", tool, structured)
		return a
	}
	d.print(a)
	return a
}

func (d *demo) print(a answer) {
	if a.Error.Code != "" {
		d.out.Printf("    %s %s", d.out.Paint(term.Red, string(a.Error.Code)), a.Error.Message)
	}
	if a.Intent.Scope != nil {
		d.out.Printf("    may change %s", strings.Join(a.Intent.Scope, " "))
	}
	d.out.Diff(a.Diff)
	for _, check := range a.Checks {
		mark := d.out.Paint(term.Green, "pass")
		if !check.Passed {
			mark = d.out.Paint(term.Red, "FAIL")
		}
		d.out.Printf("    %s %-10s %s", mark, check.Name, check.Summary)
		for _, failure := range check.Failures {
			d.out.Printf("         %s", failure)
		}
	}
}
