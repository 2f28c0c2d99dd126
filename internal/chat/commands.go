package chat

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"remit/governance"
	"remit/internal/fault"
	"remit/internal/text/words"
)

const help = `Write what you want done, and I give it to an agent once you confirm.

/status [ID]: what runs and what waits
/repos, /intents: what you can choose
/use [REPOSITORY] [INTENT]: choose
/task GOAL: give a task at once
/advise ID TEXT: advise an agent
/cancel ID: stop a task
/show ID [PAGE]: a request or a task's diff
/approve ID [always]
/reject ID REASON
/answer ID TEXT

In a reply to one of my messages, leave out the ID. Reply yes or no to an approval, with your answer to a question, and with advice to a task.`

// turn is the handling of one message.
type turn struct {
	*Bridge
	Message
	room *room
}

// respond carries out the message, and returns the answer.
func (t *turn) respond(ctx context.Context) *post {
	answer, err := t.dispatch(ctx)
	if err != nil {
		return failure(err)
	}
	return answer
}

func (t *turn) dispatch(ctx context.Context) (_ *post, err error) {
	defer fault.RecoverPanic(&err)
	word, args := cutWord(t.Text)
	switch command := strings.ToLower(withoutBotName(word)); command {
	case "":
		return nil, refuse("I read only text. Send /help for what I can do.")
	case "/help", "/start":
		return say("%s", help), nil
	case "/repos":
		return t.listRepos()
	case "/intents":
		return t.listIntents()
	case "/use":
		return t.use(args)
	case "/status":
		return t.status(ctx, args)
	case "/show":
		return t.show(ctx, args)
	case "/task":
		return t.giveAtOnce(ctx, args)
	case "/yes", "/no":
		return t.confirm(ctx, command == "/yes", args)
	case "/advise":
		return t.advise(ctx, args)
	case "/cancel":
		return t.cancel(ctx, args)
	case "/approve", "/reject":
		return t.decide(ctx, command == "/approve", args)
	case "/answer":
		return t.answer(ctx, args)
	default:
		if strings.HasPrefix(command, "/") && !strings.ContainsAny(command[1:], "/.") { // not a path
			return nil, refuse("I do not know %s. Send /help for what I can do.", words.Line(command, 40))
		}
		return t.plainText(ctx)
	}
}

// plainText handles a message that is no command. It goes to what it replies to. If that is
// nothing, it can only be about a new task: it never answers a request that happens to wait.
func (t *turn) plainText(ctx context.Context) (*post, error) {
	about := t.repliedTo()
	switch about.Kind {
	case aTask:
		return t.advise(ctx, about.ID+" "+t.Text)
	case aRequest, aTaskQuestion:
		return t.reply(ctx, about)
	}
	yes, isVerdict := verdict(t.Text)
	switch {
	case !isVerdict:
		return t.propose(ctx)
	case about.Kind == aDraft || t.ReplyTo == "" && t.room.last.Kind == aDraft:
		return t.confirm(ctx, yes, "")
	}
	return nil, refuse("I cannot tell what that answers, so I did nothing. Reply to the message that you mean, or name it, as in /approve ID.")
}

// verdict reads a text that is only a yes or a no. "Yes, but…" is neither.
func verdict(text string) (yes, isVerdict bool) {
	switch strings.ToLower(strings.Trim(text, " \n.,!:")) {
	case "yes", "y", "ok", "approve":
		return true, true
	case "no", "n", "reject":
		return false, true
	}
	return false, false
}

// repliedTo returns the subject of the message that this one quotes, if it has one.
func (t *turn) repliedTo() subject { return t.room.Posts[t.ReplyTo] }

// target returns the id that a command names or replies to, and its other arguments.
func (t *turn) target(args, usage string) (id, rest string, err error) {
	about := t.repliedTo()
	word, rest := cutWord(args)
	id = strings.ToLower(word) // phones capitalise
	prefix, _, _ := strings.Cut(id, "_")
	switch named := prefix != id && (prefix == "apr" || prefix == "tsk"); {
	case named && strings.HasPrefix(about.ID, prefix) && about.ID != id:
		return "", "", refuse("That names %s but replies to %s, so I did nothing. Do one or the other.", words.Line(id, 40), about.ID)
	case named:
		return id, rest, nil
	case about.Kind != "" && about.Kind != aDraft:
		return about.ID, args, nil
	}
	return "", "", refuse("Say which: send %s, or send this as a reply to its message. /status lists them.", usage)
}

// by names the sender for the ledger. Anyone can call themselves anything, so a name that the
// allow list does not give comes with the id.
func (t *turn) by() string {
	if name := words.Visible(words.Line(t.Name, 60)); name != "" {
		return cmp.Or(t.People[t.Sender], fmt.Sprintf("%s (%s)", name, t.Sender))
	}
	return cmp.Or(t.People[t.Sender], t.Sender)
}

// via says where the sender wrote, for the ledger.
func (t *turn) via() string {
	if t.inGroup() {
		return t.Service.Name() + " group " + t.Chat
	}
	return t.Service.Name()
}

func (t *turn) cause(intent string) governance.Cause {
	return governance.Cause{Intent: intent, Tool: "chat", Actor: governance.Actor{Client: t.Service.Name(), Human: true}}
}
