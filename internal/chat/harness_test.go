//go:build unix

package chat

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/time/rate"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/testing/gittest"
	"remit/internal/testing/remittest"
	"remit/trace"
)

func TestMain(m *testing.M) { gittest.Main(m) }

const (
	ada, bob, stranger = "100", "200", "666"
	group              = "-42"
)

const intents = `active_intents:
  - {id: AUTH, name: Rotate tokens, status: IN_PROGRESS, owned_scope: ["auth/**"]}
`

// newShop returns a repository whose agent is a shell script, in which `hold NAME` waits for ~/NAME.
func newShop(t *testing.T, config, script string) *remittest.Repo {
	return remittest.NewRepo(t, remittest.Files{
		".orchestration/active_intents.yaml": intents,
		".orchestration/config.yaml":         "agents:\n  script: {command: [sh, agent.sh]}\n" + config + "\n",
		"agent.sh":                           "prompt=$(cat)\nhold() { echo holding; until test -e ~/$1; do sleep 0.02; done; }\n" + script + "\n",
		"auth/a.txt":                         "one\ntwo\n",
		"auth/b.txt":                         "three\n",
	})
}

// sent is a message from the bridge.
type sent struct {
	id, chat, text string
	parts          []Part
}

// phone is a service that keeps what it is sent, and a bridge that a test drives a step at a time.
type phone struct {
	t      *testing.T
	bridge *Bridge
	dir    string
	roots  []string
	down   error
	lastID int
	unread []sent
}

func newPhone(t *testing.T, repos ...*remittest.Repo) *phone {
	p := &phone{t: t, dir: t.TempDir()}
	for _, r := range repos {
		p.roots = append(p.roots, r.Dir)
	}
	p.restart()
	return p
}

// restart replaces the bridge with one that has only what was stored.
func (p *phone) restart() {
	hub := gittest.Must(governance.NewHub(p.roots))
	p.t.Cleanup(hub.Close)
	p.bridge = &Bridge{Service: p, Hub: hub, People: People{ada: "Ada", bob: ""}, Trigger: DefaultTrigger}
	if err := p.bridge.load(); err != nil {
		p.t.Fatal(err)
	}
	p.bridge.senders[ada].limit.SetLimit(rate.Inf)
}

func (p *phone) Name() string { return "phone" }
func (p *phone) Dir() string  { return p.dir }

func (p *phone) Listen(ctx context.Context, online func(), _ func(Message)) error {
	online()
	<-ctx.Done()
	return nil
}

func (p *phone) Send(_ context.Context, chat string, parts []Part) (string, error) {
	if p.down != nil {
		return "", p.down
	}
	var lines []string
	for _, part := range parts {
		lines = append(lines, part.Text)
	}
	p.unread = append(p.unread, sent{p.newID(), chat, strings.Join(lines, "\n"), parts})
	return strconv.Itoa(p.lastID), nil
}

func (p *phone) newID() string {
	p.lastID++
	return strconv.Itoa(p.lastID)
}

// message returns a new direct message.
func (p *phone) message(sender, text string) Message {
	return Message{ID: p.newID(), Chat: sender, Sender: sender, Time: time.Now(), Text: text}
}

// take returns a chat's unread messages as one, with the id of the last.
func (p *phone) take(chat string) (all sent) {
	var others []sent
	for _, s := range p.unread {
		if s.chat != chat {
			others = append(others, s)
			continue
		}
		all = sent{s.id, chat, all.text + s.text + "\n", append(all.parts, s.parts...)}
	}
	p.unread = others
	return all
}

// deliver returns the answer to a message, which must have each of some texts or, given none, be silence.
func (p *phone) deliver(m Message, wants ...string) sent {
	p.t.Helper()
	p.bridge.hear(p.t.Context(), m)
	return p.check(p.take(m.Chat), wants)
}

func (p *phone) write(text string, wants ...string) sent {
	p.t.Helper()
	return p.deliver(p.message(ada, text), wants...)
}

func (p *phone) reply(to sent, text string, wants ...string) sent {
	p.t.Helper()
	m := p.message(ada, text)
	m.ReplyTo = to.id
	return p.deliver(m, wants...)
}

// news looks at the repositories once, and checks what a chat is told as [phone.deliver] does.
func (p *phone) news(chat string, wants ...string) sent {
	p.t.Helper()
	p.bridge.watch(p.t.Context())
	return p.check(p.take(chat), wants)
}

// await watches until a chat has been sent a text, and returns all that it was sent meanwhile.
func (p *phone) await(chat, text string, wants ...string) (all sent) {
	p.t.Helper()
	remittest.Eventually(p.t, "the chat is told "+text, func() bool {
		p.bridge.watch(p.t.Context())
		if s := p.take(chat); s.id != "" {
			p.t.Log(s.text)
			all.id, all.text = s.id, all.text+s.text
		}
		return strings.Contains(all.text, text)
	})
	return p.check(all, append(wants, text))
}

func (p *phone) check(s sent, wants []string) sent {
	p.t.Helper()
	if len(wants) == 0 && s.text != "" {
		p.t.Fatalf("want silence, got:\n%s", s.text)
	}
	holds(p.t, s.text, wants...)
	return s
}

func holds(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Fatalf("%q is missing from:\n%s", want, text)
		}
	}
}

// askToDelete has an agent try to delete a file, and returns the id of the approval that it needs.
func askToDelete(c *remittest.Client, path string) string {
	return c.Refused(fault.ApprovalRequired, "delete_file", remittest.Args{"path": path}).Get("error.approval_id")
}

// taskIn returns the id with which a message begins.
func taskIn(s sent) string {
	id, _ := cutWord(s.text)
	return id
}

// decisions lists what the ledger says that people did.
func decisions(r *remittest.Repo, event trace.Event) string {
	var all []string
	for _, rec := range r.Records(event) {
		if what := gjson.GetManyBytes(rec.Payload, "action", "by", "via"); what[1].Exists() {
			all = append(all, what[0].Str+" by "+what[1].Str+" via "+what[2].Str)
		}
	}
	return strings.Join(all, "; ")
}
