// Package notify tells people that they are needed: through a signed webhook, Slack or ntfy.
//
// The caller may be a hook that exits a millisecond later. So [Outbox.Post] only stores the message, and starts a
// detached process to run [Outbox.Drain]. The outbox holds no URL and no secret.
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
	ID        string    `json:"id"`   // the id of the approval, question or task, or a standing violation's path
	Workspace string    `json:"workspace"`
	Intent    string    `json:"intent_id,omitempty"`
	Title     string    `json:"title"`
	Link      string    `json:"url"`
	Time      time.Time `json:"time"`
}

// The types of message that need a person, and the one that tests the settings.
const (
	ApprovalRequested = "approval.requested"
	QuestionAsked     = "question.asked"
	ViolationFound    = "violation.found"
	Test              = "test"
)

// style is how a message appears where people read it.
type style struct {
	heading  string
	emoji    string // a short code that Slack and ntfy both know
	priority int    // ntfy's, on which 3 is ordinary
}

func (m Message) style() style {
	switch m.Type {
	case ApprovalRequested:
		return style{"Approval needed", "raised_hand", 4}
	case QuestionAsked:
		return style{"An agent asks", "speech_balloon", 4}
	case ViolationFound:
		return style{"Standing violation", "warning", 4}
	case "task.completed":
		return style{"Task completed", "white_check_mark", 3}
	case "task.failed":
		return style{"Task failed", "x", 4}
	case "task.cancelled":
		return style{"Task cancelled", "no_entry_sign", 2}
	}
	return style{"Test from remit", "bell", 3}
}

func (m Message) heading() string {
	if m.Intent == "" {
		return m.style().heading + " in " + m.Workspace
	}
	return m.style().heading + " in " + m.Workspace + " (" + m.Intent + ")"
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
		// A token is sent unhashed, so it must never go to an address that a repository's config chose.
		if t.Service == Ntfy && t.url == "" {
			t.url, t.secret = c.Ntfy, ""
		}
		if t.url != "" {
			targets = append(targets, t)
		}
	}
	return targets
}
