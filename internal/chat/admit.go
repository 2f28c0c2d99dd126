package chat

import (
	"context"
	"log/slog"
	"strings"
	"time"
	"unicode"

	"golang.org/x/time/rate"
)

const (
	// oldest is the age past which a message is not acted on. Services hold messages for days
	// while the bridge is off, and by then the sender may want something else.
	oldest = 5 * time.Minute

	// A sender may send a burst of messages, and then one in each pause.
	senderBurst = 20
	senderPause = 3 * time.Second
)

// sender holds one person's rate limit, and limits the notices about what was not acted on.
type sender struct {
	limit            *rate.Limiter
	tooFast, tooLate rate.Sometimes
}

func newSender() *sender {
	s := &sender{limit: rate.NewLimiter(rate.Every(senderPause), senderBurst)}
	s.tooFast.Interval, s.tooLate.Interval = time.Minute, time.Minute
	return s
}

// hear acts on a message if it is a listed person's own, meant for the bridge, and new.
// Anybody else gets no answer, so they cannot tell that a bridge is there.
func (b *Bridge) hear(ctx context.Context, m Message) {
	if m.inGroup() {
		var triggered bool
		if m.Text, triggered = cutTrigger(m.Text, b.Trigger); !triggered {
			return
		}
	}
	from, listed := b.senders[m.Sender]
	if !listed {
		b.strangers.Do(func() { slog.Warn("ignored a sender who is not in "+AllowVariable, "id", m.Sender) })
		return
	}
	if b.rooms[m.Chat] == nil {
		b.rooms[m.Chat] = b.newRoom(newMemory(m.Chat, true))
	}
	r := b.rooms[m.Chat]
	if _, repeated := r.Heard[m.ID]; repeated {
		return
	}
	r.Heard[m.ID], r.retry = time.Now(), time.Time{}
	defer r.flush(ctx)

	// The id is stored first, so that a crash cannot make the bridge act twice.
	switch err := r.save(); {
	case err != nil:
		r.queue(failure(err))
	case time.Since(m.Time) > oldest:
		from.tooLate.Do(func() {
			r.queue(say("I do not act on messages that are over %.0f minutes old when they reach me. Send again what you still want.", oldest.Minutes()))
		})
	case !from.limit.Allow():
		from.tooFast.Do(func() {
			r.queue(say("That is too many messages, so I am skipping some. Wait a minute, and send again what got no answer."))
		})
	case m.Forwarded:
		r.queue(say("I do not act on a forwarded message. Write it yourself."))
	default:
		r.queue((&turn{Bridge: b, Message: m, room: r}).respond(ctx))
	}
}

// cutTrigger returns what follows the trigger word, if the text starts with it.
func cutTrigger(text, trigger string) (rest string, triggered bool) {
	word, rest := cutWord(text)
	word = strings.TrimRight(word, ",:")
	if trigger == "" || !strings.EqualFold(word, trigger) && !strings.EqualFold(withoutBotName(word), trigger) {
		return "", false
	} else if rest == "" {
		return "/help", true
	}
	return rest, true
}

// withoutBotName drops what Telegram adds to a command that is tapped, as in /status@shop_bot.
func withoutBotName(word string) string {
	if strings.HasPrefix(word, "/") {
		word, _, _ = strings.Cut(word, "@")
	}
	return word
}

// cutWord splits off the first word. The rest keeps its line breaks.
func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
