package clients

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// Codex is Codex's name in `remit hook`.
const Codex = "codex"

func init() {
	register(Client{
		Name: Codex, Title: "Codex", Next: codex.Trust, Agent: &codex, order: 80,
		parts: []part{codexServer{}, hookSettings{&codex}},
		signs: signs{program: "codex", inProject: ".codex"},
		settings: []setting{
			{".codex/config.toml", "model model_reasoning_effort personality mcp_servers.*.tools mcp_servers.*.default_tools_approval_mode"},
			{path: ".codex/hooks.json"},
		},
		userSettings: func(home string) []string {
			return inFolder(folderFrom("CODEX_HOME", filepath.Join(home, ".codex")), "config.toml", "hooks.json")
		},
	})
}

// Codex runs the tool when a hook answers "ask", and takes a rewritten command only together with "allow".
var codex = Agent{
	Name: Codex, File: ".codex/hooks.json",
	Events: []Event{{Name: "SessionStart", Moment: Start}, {Name: "PreToolUse", Moment: Before}, {Name: "PostToolUse", Moment: After}, {Name: "Stop", Moment: Stop}},
	Trust:  "Start codex in the project, trust it, and trust remit's hooks under /hooks; it skips those that are not trusted.",
	tools: tools{
		shell: "Bash", write: "apply_patch",
		harmless: "update_plan view_image web_search tool_search request_user_input spawn_agent send_input wait_agent close_agent resume_agent " +
			"list_mcp_resources list_mcp_resource_templates read_mcp_resource",
	},
	entry: func(c hookCommand) any {
		return group{[]handler{{Type: "command", Command: c.guarded, Timeout: c.seconds}}}
	},
	render: func(r Reply, e Event) []object { return nested(r, e, "") },
}

// codexServer is remit's table in Codex's TOML settings.
type codexServer struct{}

const codexTable = "mcp_servers." + name

func (codexServer) file() string { return ".codex/config.toml" }

type codexEntry struct {
	Command string
	Args    []string
	URL     string
}

func readCodex(data []byte) (entry codexEntry, found bool, err error) {
	var settings struct {
		Servers map[string]codexEntry `toml:"mcp_servers"`
	}
	err = toml.Unmarshal(data, &settings)
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := at.Position()
		err = fmt.Errorf("line %d: %s", line, strings.TrimPrefix(at.Error(), "toml: "))
	}
	entry, found = settings.Servers[name]
	return entry, found, err
}

func (codexServer) add(data []byte, o Options) ([]byte, error) {
	old, found, err := readCodex(data)
	if err != nil {
		return nil, err
	}
	if old.URL != "" {
		return nil, errors.New("it already reaches a server named remit over HTTP")
	}
	command, args := server{}.command(o)
	args = keepFlags(args, old.Args)
	if old.Command == command && slices.Equal(old.Args, args) {
		return data, nil
	}
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = strconv.Quote(arg)
	}
	keys := fmt.Sprintf("command = %q\nargs = [%s]\n", command, strings.Join(quoted, ", "))

	var edited []byte
	for _, e := range expressions(data) {
		if e.key != codexTable+".command" && e.key != codexTable+".args" {
			edited = append(edited, e.text...)
		}
		if e.header && e.key == codexTable {
			edited = append(endLine(edited), keys...)
		}
	}
	if !found {
		if len(edited) > 0 {
			edited = append(endLine(edited), '\n')
		}
		edited = append(edited, "["+codexTable+"]\n"+keys...)
	}
	if entry, _, err := readCodex(edited); err != nil || !slices.Equal(entry.Args, args) {
		return nil, errors.New("its servers are not written as [mcp_servers.NAME] tables, which is the form that remit edits")
	}
	return edited, nil
}

func (codexServer) launch(data []byte, root string) Launch {
	entry, _, _ := readCodex(data)
	return server{}.launchOf(append([]string{entry.Command}, entry.Args...), root)
}

func (codexServer) remove(data []byte) ([]byte, error) {
	if _, found, err := readCodex(data); !found || err != nil {
		return data, err
	}
	var edited []byte
	for _, e := range expressions(data) {
		switch {
		case e.key != codexTable && !strings.HasPrefix(e.key, codexTable+"."):
			edited = append(edited, e.text...)
		case e.header && bytes.HasSuffix(edited, []byte("\n\n")):
			edited = edited[:len(edited)-1]
		}
	}
	if _, found, err := readCodex(edited); found || err != nil {
		return nil, errors.New("remit's entry is not a table of its own, so it must be removed by hand")
	}
	return edited, nil
}

func endLine(text []byte) []byte {
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		return append(text, '\n')
	}
	return text
}

// expression is a run of whole lines: a table's header or a key with its value,
// under its full dotted key, or else the comments and blank lines between them.
type expression struct {
	key    string
	header bool
	text   []byte
}

// expressions splits valid TOML into pieces that, joined, give the whole input.
func expressions(data []byte) []expression {
	list, starts := []expression{{}}, []int{0}
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(data)
	table := ""
	for parser.NextExpression() {
		node := parser.Expression()
		var e expression
		offset := node.Raw.Offset
		if node.Kind != unstable.Comment {
			var parts []string
			for key := node.Key(); key.Next(); {
				parts = append(parts, string(key.Node().Data))
				if len(parts) == 1 {
					offset = key.Node().Raw.Offset
				}
			}
			e = expression{key: table + strings.Join(parts, "."), header: node.Kind != unstable.KeyValue}
			if e.header {
				e.key = strings.Join(parts, ".")
				table = e.key + "."
			}
		}
		list = append(list, e)
		starts = append(starts, bytes.LastIndexByte(data[:offset], '\n')+1)
	}
	var pieces []expression
	for i, e := range list {
		text := data[starts[i]:append(starts, len(data))[i+1]]
		end := len(bytes.TrimRight(text, " \t\r\n"))
		if next := bytes.IndexByte(text[end:], '\n'); next >= 0 {
			end += next + 1
		}
		e.text = text[:end]
		pieces = append(pieces, e, expression{text: text[end:]})
	}
	return pieces
}
