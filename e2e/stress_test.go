//go:build e2e && linux

package e2e

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func stressRepo(t *testing.T) *remittest.Repo {
	return remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": "active_intents:\n  - {id: A, name: Stress, status: IN_PROGRESS, owned_scope: [\"src/**\"]}\n",
		"src/a.txt":                          "one\n",
	})
}

// stressServer is an HTTP server that can be killed, and started again.
type stressServer struct {
	cmd *exec.Cmd
	url atomic.Value
}

func (s *stressServer) start(r *remittest.Repo) {
	s.cmd = r.Command("remit", "serve", "--http", "0", "--intent", "A")
	s.cmd.Env = append([]string{"REMIT_TOKEN=" + remittest.Token}, r.Env...)
	stderr, _ := s.cmd.StderrPipe()
	if err := s.cmd.Start(); err != nil {
		r.T.Fatal(err)
	}
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	s.url.Store(regexp.MustCompile(`http://[\d.:]+`).FindString(line))
}

func (s *stressServer) kill() {
	_ = s.cmd.Process.Kill()
	_ = s.cmd.Wait()
}

func (s *stressServer) residentMB() (kb int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "VmRSS:")
	_, _ = fmt.Sscan(rest, &kb)
	return kb >> 10
}

// TestStressManyClientsWithKills has 32 clients of 8 servers add lines to the same
// few files, while servers are killed. REMIT_STRESS=5m makes it the long run.
func TestStressManyClientsWithKills(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("REMIT_STRESS"), "15s"))
	if err != nil {
		t.Fatal(err)
	}
	const files, linesPerFile = 16, 4000
	r := stressRepo(t)
	servers := make([]stressServer, 8)
	for i := range servers {
		servers[i].start(r)
		defer servers[i].kill()
	}
	ctx, cancel := context.WithTimeout(t.Context(), length)
	defer cancel()

	var mu sync.Mutex
	acknowledged := map[string][2]string{} // the file and line, by record
	var attempts atomic.Int64
	var clients sync.WaitGroup
	work := func(session *mcp.ClientSession) error {
		n := attempts.Add(1)
		path, line := fmt.Sprintf("src/%d-%d.txt", n/linesPerFile, n%files), fmt.Sprintf("line %d\n", n)
		call := func(tool string, args remittest.Args) (map[string]any, error) {
			res, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: args})
			if err != nil {
				return nil, err
			}
			return res.StructuredContent.(map[string]any), nil
		}
		read, err := call("read_file", remittest.Args{"path": path})
		if err != nil {
			return err
		}
		content, _ := read["content"].(string)
		wrote, err := call("write_to_file", remittest.Args{"path": path, "content": content + line})
		if refusal, refused := wrote["error"].(map[string]any); refused && refusal["code"] != string(fault.StaleFile) {
			t.Errorf("refused: %v", refusal)
		} else if id, ok := wrote["trace_id"].(string); ok {
			mu.Lock()
			defer mu.Unlock()
			acknowledged[id] = [2]string{path, line}
		}
		return err
	}
	for i := range 32 {
		clients.Go(func() {
			client := mcp.NewClient(&mcp.Implementation{Name: "stress"}, nil)
			for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
				transport := &mcp.StreamableClientTransport{Endpoint: servers[i%8].url.Load().(string) + "/mcp", HTTPClient: remittest.Authorized(), MaxRetries: -1}
				if session, err := client.Connect(context.Background(), transport, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"}); err == nil {
					for err == nil && ctx.Err() == nil {
						err = work(session)
					}
					session.Close()
				}
			}
		})
	}
	// The first server is never killed, so that its memory can be measured.
	random, kills, memory := rand.New(rand.NewPCG(9, 9)), 0, []int{}
	for started := time.Now(); ctx.Err() == nil; kills++ {
		time.Sleep(time.Duration(random.IntN(1000)) * time.Millisecond)
		victim := &servers[1+random.IntN(7)]
		victim.kill()
		victim.start(r)
		if time.Since(started) > time.Duration(len(memory)+1)*length/5 {
			memory = append(memory, servers[0].residentMB())
		}
	}
	clients.Wait()

	r.Remit("trace", "verify").OK()
	recorded, contents := map[string]bool{}, map[string]string{}
	for _, record := range r.Records(trace.WriteEnd) {
		recorded[record.ID], contents[record.Files[0].Path] = true, ""
	}
	lines := 0
	for path := range contents {
		contents[path] = r.Read(path)
		lines += strings.Count(contents[path], "\n")
	}
	for id, change := range acknowledged {
		if !recorded[id] || !strings.Contains(contents[change[0]], change[1]) {
			t.Errorf("%q in %s was acknowledged as %s, and is lost", change[1], change[0], id)
		}
	}
	if lines != len(recorded) || len(acknowledged) == 0 {
		t.Errorf("%d lines were added, %d recorded and %d acknowledged", lines, len(recorded), len(acknowledged))
	}
	if litter := r.Run("find", ".", "-name", ".remit-*").OK(); litter != "" {
		t.Errorf("temporary files are left: %s", litter)
	}
	t.Logf("%d writes acknowledged and %d recorded, through %d kills; the spared server's MB at each fifth: %v", len(acknowledged), len(recorded), kills, memory)
}

// TestStressGitUnderARunningServer switches, cleans and rebases between and
// during an agent's writes.
func TestStressGitUnderARunningServer(t *testing.T) {
	r := stressRepo(t)
	c := r.Connect("--intent", "A")
	c.OK("write_to_file", remittest.Args{"path": "src/first.txt", "content": "x\n"})
	stop, stopped := make(chan struct{}), make(chan []string)
	go func() {
		var ids []string
		for i := 0; ; i++ {
			select {
			case <-stop:
				stopped <- ids
				return
			default:
			}
			// A write may be refused while git is changing its folder, but must never be partial.
			if res, err := c.Try("write_to_file", remittest.Args{"path": fmt.Sprintf("src/new/%d.txt", i), "content": "x\n"}); err != nil {
				t.Error(err)
			} else if res.Error == nil {
				ids = append(ids, res.Get("trace_id"))
			}
		}
	}()
	for i := range 10 {
		// Git's own commands may fail on files that come and go.
		r.Run("sh", "-c", fmt.Sprintf(`git checkout -qf -b side%d; git add -A; git commit -qm side; git checkout -qf main; git clean -fdxq
			echo %[1]d > main.txt; git add main.txt; git commit -qm main; git checkout -qf side%[1]d; git rebase -q main || git rebase --abort; git checkout -qf main`, i))
	}
	close(stop)
	ids := <-stopped
	ids = append(ids, c.OK("write_to_file", remittest.Args{"path": "src/last.txt", "content": "x\n"}).Get("trace_id"))
	ledger := r.Read(trace.LedgerFile)
	for _, id := range ids {
		if !strings.Contains(ledger, id) {
			t.Fatalf("the record %s is lost", id)
		}
	}
	r.Remit("trace", "verify").OK()
	t.Logf("%d writes were acknowledged", len(ids))
}
