package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

// release is the folder that holds what a release promised and stored. It never changes.
type release string

const (
	firstRelease  release = "../../testdata/release-1/"
	secondRelease release = "../../testdata/release-2/"
)

func forEachRelease(t *testing.T, test func(*testing.T, release)) {
	t.Parallel()
	for _, each := range []release{firstRelease, secondRelease} {
		t.Run(filepath.Base(string(each)), func(t *testing.T) {
			t.Parallel()
			test(t, each)
		})
	}
}

func (rel release) read(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(string(rel) + name)
	must(t, err)
	return string(data)
}

func TestReleasedToolsAreStillServed(t *testing.T) { forEachRelease(t, toolsAreServed) }

func toolsAreServed(t *testing.T, rel release) {
	var promised []*mcp.Tool
	must(t, json.Unmarshal([]byte(rel.read(t, "tools.json")), &promised))
	served := listedTools(t, remittest.NewFolder(t, nil).Connect())
	for _, old := range promised {
		i := slices.IndexFunc(served, func(tool *mcp.Tool) bool { return tool.Name == old.Name })
		if i < 0 {
			t.Errorf("%s is gone", old.Name)
			continue
		}
		_, was := inputSchema(t, old)
		_, is := inputSchema(t, served[i])
		mustStillAccept(t, old.Name, &was, &is)
	}
}

// mustStillAccept fails if a schema refuses arguments that its earlier form took.
func mustStillAccept(t *testing.T, name string, was, is *jsonschema.Schema) {
	t.Helper()
	tighter := func(was, is *int) bool { return is != nil && (was == nil || *is < *was) }
	switch {
	case is == nil || is.Type != was.Type:
		t.Errorf("%s is gone, or has another type", name)
		return
	case slices.ContainsFunc(is.Required, func(each string) bool { return !slices.Contains(was.Required, each) }):
		t.Errorf("%s requires more than it did: %q", name, is.Required)
	case is.Enum != nil && (was.Enum == nil || slices.ContainsFunc(was.Enum, func(each any) bool { return !slices.Contains(is.Enum, each) })),
		tighter(was.MaxLength, is.MaxLength), tighter(was.MaxItems, is.MaxItems),
		is.Maximum != nil && (was.Maximum == nil || *is.Maximum < *was.Maximum):
		t.Errorf("%s takes fewer values than it did", name)
	}
	for key, property := range was.Properties {
		mustStillAccept(t, name+"."+key, property, is.Properties[key])
	}
	if was.Items != nil {
		mustStillAccept(t, name+"[]", was.Items, is.Items)
	}
}

func TestReleasedResourcesAndPromptsAreStillServed(t *testing.T) {
	forEachRelease(t, resourcesAndPromptsAreServed)
}

func resourcesAndPromptsAreServed(t *testing.T, rel release) {
	page := referenceOfMCP(t)
	_, promised, _ := strings.Cut(rel.read(t, "reference-mcp.md"), "## Resources")
	for line := range strings.Lines(promised) {
		if cells := strings.Split(line, " | "); strings.HasPrefix(line, "| `") {
			mustContain(t, page, cells[0]+" | "+cells[1]) // with its type, or its arguments
		}
	}
}

func TestReleasedCommandsAndFlagsAreStillTaken(t *testing.T) {
	forEachRelease(t, commandsAndFlagsAreTaken)
}

func commandsAndFlagsAreTaken(t *testing.T, rel release) {
	sections := strings.Split(rel.read(t, "reference-cli.md"), "\n## remit ")
	for _, section := range sections[1:] {
		name, help, _ := strings.Cut(section, "\n")
		cmd, rest, err := new(app).rootCommand().Find(strings.Fields(name))
		if err != nil || len(rest) > 0 {
			t.Errorf("remit %s is gone", name)
			continue
		}
		for _, match := range regexp.MustCompile(`(?m)^  (?:-(\w), |    )--([\w-]+)`).FindAllStringSubmatch(help, -1) {
			if flag := cmd.Flag(match[2]); flag == nil || match[1] != "" && flag.Shorthand != match[1] {
				t.Errorf("remit %s has lost%s", name, match[0])
			}
		}
	}
}

// stored unpacks a repository, local state and all, in which the release used the formats that it stores.
func (rel release) stored(t *testing.T) *remittest.Repo {
	t.Helper()
	archive, err := filepath.Abs(string(rel) + "stored.tar.gz")
	must(t, err)
	r := remittest.NewFolder(t, nil)
	r.Run("tar", "--no-same-owner", "-xzf", archive).OK()
	return r
}

func TestWhatAReleaseStoredStillOpens(t *testing.T) { forEachRelease(t, storedStateOpens) }

func storedStateOpens(t *testing.T, rel release) {
	r := rel.stored(t)
	for command, says := range map[string]string{
		"trace verify":              "intact",
		"intent list":               "PHASED",
		"intent show DONE":          "holds",
		"intent show PHASED":        "second",
		"blame notes/a.txt":         "NOTES",
		"approvals":                 "delete_file notes/old.txt",
		"check --json":              `"passed": true`, // by the baseline
		"task list":                 "completed",
		"run":                       "write-a-note",
		"resolve --list":            "other.txt",
		"exec --explain curl":       "forbid",
		"intent revert NOTES":       "notes/a.txt",
		"trace log --shared --json": `"action":"receipt"`,
	} {
		mustContain(t, rel.stored(t).Remit(strings.Fields(command)...).Stdout, says)
	}
	c := r.Connect()
	mustContain(t, c.Select("NOTES").Text, "Notes end in a line feed.")
	profile, err := c.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "remit://profile"})
	must(t, err)
	mustContain(t, profile.Contents[0].Text, "python")
	stored := len(r.Records(trace.Approval))
	r.Remit("approve", needsApproval(c, "delete_file", atPath("notes/old.txt"))).OK()
	c.OK("delete_file", atPath("notes/old.txt"))
	mustEqual(t, "the new records of requests", len(r.Records(trace.Approval))-stored, 2) // the stored one was approved and used
	r.Remit("trace", "verify").OK()
}

func TestWhatTheSecondReleaseAddedStillOpens(t *testing.T) {
	t.Parallel()
	r := secondRelease.stored(t)
	mustContain(t, r.Remit("intent", "show", "PROVEN").OK(), "holds", "caught 1 of 1 mutant")
	mustContain(t, r.Remit("trace", "log", "--intent", "ARCHIVED").OK(), "Archived")
	mustContain(t, r.Remit("approvals").OK(), "rm lib/scrap.txt")
	mustContain(t, r.Remit("exec", "seq 2 >>lib/small.txt").Stderr, string(fault.BudgetExceeded)) // one of its two lines is spent
	mustContain(t, r.Remit("audit", "main~2", "--require-receipt").Stdout, "PROVEN", "caught 1 of 1 mutant")
	r.Remit("resolve", "--restore").OK()
	mustEqual(t, "the restored file", r.Read("other.txt"), "other\n")
	mustContain(t, r.Remit("intent", "complete", "SMALL").OK(), "a person has accepted the failure of red")
}

func TestANewerFormatIsRefusedClearly(t *testing.T) {
	t.Parallel()
	for _, each := range []struct{ files, command string }{
		{".orchestration/active_intents.yaml", "intent list"},
		{".orchestration/config.yaml", "intent list"},
		{".orchestration/contracts/house.contract.yaml", "check"},
		{".orchestration/baseline.json", "check"},
		{".orchestration/plan.yaml", "run"},
		{".orchestration/workflows/twostep.yaml", "intent transition PHASED"},
		{".git/remit/main/head", "intent revert NOTES"},
		{".git/remit/main/journal/*", "intent revert NOTES"},
		{".git/remit/main/requests/*.json", "approvals"},
	} {
		r := firstRelease.stored(t)
		names, _ := filepath.Glob(r.Path(each.files))
		for _, name := range names {
			r.Write(name, regexp.MustCompile(`(version"?: ?"?)1`).ReplaceAllString(r.Read(name), "${1}7"))
		}
		out := r.Remit(strings.Fields(each.command)...)
		if out.Exit != 2 || !strings.Contains(out.Stderr, string(fault.Config)) || !strings.Contains(out.Stderr, "version") {
			t.Errorf("%s: exit %d\n%s%s", each.files, out.Exit, out.Stdout, out.Stderr)
		}
	}
}
