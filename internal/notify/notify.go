// Package notify sends word that a person is needed: to a signed webhook, to
// Slack and to ntfy.
//
// Whoever has something to say may be a hook that ends a millisecond later. So
// [Outbox.Post] only stores the message, and starts a process that outlives its
// parent to run [Outbox.Drain]. The outbox holds no URL and no secret.
package notify

import (
	"cmp"
	"os"
	"time"

	"remit/internal/spec/config"
)

// Message is what is sent. It is also the data of a webhook's body.
type Message struct {
	Type      string    `json:"type"` // approval.requested, question.asked, violation.found, task.STATUS or test
	ID        string    `json:"id"`   // of the approval, question or task; a violation's path
	Workspace string    `json:"workspace"`
	Intent    string    `json:"intent_id,omitempty"`
	Title     string    `json:"title"`
	Link      string    `json:"url"`
	Time      time.Time `json:"time"`
}

// The types of message that wait for a person, and the one that tries the settings.
const (
	ApprovalRequested = "approval.requested"
	QuestionAsked     = "question.asked"
	ViolationFound    = "violation.found"
	Test              = "test"
)

// look is how a message appears where people read it.
type look struct {
	heading  string
	emoji    string // a short code that Slack and ntfy both know
	priority int    // ntfy's, on which 3 is ordinary
}

func (m Message) look() look {
	switch m.Type {
	case ApprovalRequested:
		return look{"Approval needed", "raised_hand", 4}
	case QuestionAsked:
		return look{"An agent asks", "speech_balloon", 4}
	case ViolationFound:
		return look{"Violation", "warning", 4}
	case "task.completed":
		return look{"Task completed", "white_check_mark", 3}
	case "task.failed":
		return look{"Task failed", "x", 4}
	case "task.cancelled":
		return look{"Task cancelled", "no_entry_sign", 2}
	}
	return look{"Test from remit", "bell", 3}
}

func (m Message) heading() string {
	if m.Intent == "" {
		return m.look().heading + " in " + m.Workspace
	}
	return m.look().heading + " in " + m.Workspace + " (" + m.Intent + ")"
}

// Service is a kind of receiver.
type Service string

// The services.
const (
	Webhook Service = "webhook"
	Slack   Service = "slack"
	Ntfy    Service = "ntfy"
)

// Target is one receiver.
type Target struct {
	Service     Service
	url, secret string
}

// Targets returns the receivers that the environment or the config names.
func Targets(c config.Notify) []Target {
	var targets []Target
	for _, t := range []Target{
		{Webhook, cmp.Or(os.Getenv("REMIT_NOTIFY_WEBHOOK"), c.Webhook), os.Getenv("REMIT_NOTIFY_WEBHOOK_SECRET")},
		{Slack, cmp.Or(os.Getenv("REMIT_NOTIFY_SLACK"), c.Slack), ""},
		{Ntfy, os.Getenv("REMIT_NOTIFY_NTFY"), os.Getenv("REMIT_NOTIFY_NTFY_TOKEN")},
	} {
		// A token is sent as it is, so it never goes where a repository says.
		if t.Service == Ntfy && t.url == "" {
			t.url, t.secret = c.Ntfy, ""
		}
		if t.url != "" {
			targets = append(targets, t)
		}
	}
	return targets
}
