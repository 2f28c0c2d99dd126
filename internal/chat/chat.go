// Package chat lets people oversee agents from a messaging app. It calls no model.
//
// A [Service] is one app: [Telegram] or [WhatsApp]. The [Bridge] does the rest, on one
// goroutine. It decides which messages to hear (admit.go) and carries them out
// (commands.go), and between messages it looks for what people should be told (watch.go).
//
// Each message that the bridge sends has a subject, such as one request in the state that
// was shown. Subjects are stored by message id, so a reply finds what it answers, also after
// a restart.
//
// Only cmd/remit-chat may import this package. The apps' libraries would slow the start of
// every hook call.
package chat

import (
	"context"
	"time"
)

// Service is a messaging app.
type Service interface {
	// Name is the app's name, for the ledger.
	Name() string
	// Dir is the private folder for what is stored about this account.
	Dir() string
	// Listen passes on messages, in order, until ctx ends or a person has to step in. It
	// reconnects by itself, and calls online once messages can be sent.
	Listen(ctx context.Context, online func(), hear func(Message)) error
	// Send sends one message, and returns its id.
	Send(ctx context.Context, chat string, parts []Part) (id string, err error)
}

// Message is what somebody wrote to the bridge's account.
type Message struct {
	ID        string // unique within the chat
	Chat      string // a group's id, or else the same as Sender
	Sender    string // a phone number or user id, in digits
	Name      string // what the sender calls themselves
	Time      time.Time
	Text      string // empty for a picture, a voice note or a file
	ReplyTo   string // the id of the message that it quotes
	Forwarded bool
}

func (m Message) inGroup() bool { return m.Chat != m.Sender }

// Part is some whole lines of a message.
type Part struct {
	Text string
	// Quoted text may be an agent's. A service must show it as it is, with no markup,
	// link or command.
	Quoted bool
}
