package approval

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remit/governance/internal/gate"
	"remit/internal/notify"
	"remit/internal/text/mask"
)

// NoticeKind is what a notice is about. Its values are those of notify.on.
type NoticeKind string

// The kinds of notice.
const (
	approvalRequested NoticeKind = "approval"
	TaskAsks          NoticeKind = "question"
	TaskEnded         NoticeKind = "task"
	ViolationFound    NoticeKind = "violation"
)

// Notice is something that a person should hear of, wherever they are.
type Notice struct {
	Kind   NoticeKind
	ID     string
	Intent string
	Title  string
	Status string // how the task ended, for TaskEnded
}

// announce lets people know that a request waits for them.
func (s *Service) announce(p *gate.Policy, q Request) {
	n := Notice{Kind: approvalRequested, ID: q.ID, Intent: q.Intent, Title: q.Title}
	if q.Question {
		n.Kind = TaskAsks
	}
	s.Post(p, n)
}

// Notify sends a notice to the services that are set up. It returns at once,
// and what goes wrong never holds up the work.
func (s *Service) Notify(n Notice) {
	p, err := s.store.Policy()
	if err != nil {
		slog.Warn("a notification was not sent", "error", err)
		return
	}
	s.Post(p, n)
}

// Post is like [Service.Notify], with a policy that the caller has already read.
func (s *Service) Post(p *gate.Policy, n Notice) {
	settings := p.Config.Notify
	targets := notify.Targets(settings)
	if len(targets) == 0 || settings.On != nil && !slices.Contains(settings.On, string(n.Kind)) {
		return
	}
	if err := s.Outbox().Post(targets, s.Message(p, n)); err != nil {
		slog.Warn("a notification was not sent", "error", err)
	}
}

// Message turns a notice into what is sent to an outside service: one line with no
// secret or local path, and a link that holds no credential.
func (s *Service) Message(p *gate.Policy, n Notice) notify.Message {
	const longest = 400
	m := notify.Message{Type: notify.Test, ID: n.ID, Workspace: filepath.Base(s.store.Root), Intent: n.Intent, Time: time.Now().UTC()}
	view := "inbox"
	switch n.Kind {
	case approvalRequested:
		m.Type = notify.ApprovalRequested
	case TaskAsks:
		m.Type = notify.QuestionAsked
	case ViolationFound:
		m.Type = notify.ViolationFound
	case TaskEnded:
		m.Type = "task." + n.Status
		view = "tasks"
	}
	title := []rune(strings.Join(strings.Fields(mask.Paths(mask.Secrets(n.Title), s.store.Root)), " "))
	m.Title = cmp.Or(string(title), n.ID)
	if len(title) > longest {
		m.Title = string(title[:longest]) + "…"
	}
	base := cmp.Or(os.Getenv("REMIT_NOTIFY_DASHBOARD"), p.Config.Notify.Dashboard, s.Dashboard().URL, "http://"+DashboardAddress)
	m.Link = strings.TrimRight(base, "/") + "/#/" + view + "?item=" + url.QueryEscape(n.ID) + "&of=" + url.QueryEscape(s.store.Name)
	return m
}

// Outbox returns the workspace's undelivered notifications.
func (s *Service) Outbox() notify.Outbox {
	return notify.Outbox{Root: s.store.Root, StateDir: s.store.StateDir}
}

// SendNotices delivers what is in the outbox, retrying for up to an hour. A notice is
// dropped if its request has been settled in the meantime.
func (s *Service) SendNotices(ctx context.Context) error {
	p, err := s.store.Policy()
	if err != nil {
		return err
	}
	return s.Outbox().Drain(ctx, notify.Targets(p.Config.Notify), func(m notify.Message) bool {
		q, err := s.Request(m.ID)
		return err != nil || q.Status == Waiting
	})
}
