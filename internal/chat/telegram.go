package chat

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"golang.org/x/time/rate"

	"remit/internal/fault"
	"remit/internal/spec/config"
	"remit/internal/text/lazy"
)

// The variables that configure Telegram.
const (
	TokenVariable = "REMIT_CHAT_TELEGRAM_TOKEN"
	URLVariable   = "REMIT_CHAT_TELEGRAM_URL"
)

const (
	telegramURL = "https://api.telegram.org"
	longPoll    = 50 * time.Second
	tokenNext   = "Set it to the token that @BotFather gave you for your bot."
)

var tokenPattern = lazy.Regexp(`^[\w:-]+$`)

// Telegram is a bot. It polls for messages, so it needs no public address.
type Telegram struct {
	bot     *bot.Bot
	account string

	// Listen sets these for the library's handlers.
	hear func(Message)
	stop context.CancelCauseFunc

	warnings rate.Sometimes
}

// NewTelegram checks a bot's settings, and makes no request. An empty server is Telegram's own.
func NewTelegram(token, server string) (*Telegram, error) {
	if token = strings.TrimSpace(token); !tokenPattern().MatchString(token) {
		return nil, fault.New(fault.Config, "%s is empty, or is not a token", TokenVariable).Then(tokenNext)
	}
	server = strings.TrimRight(cmp.Or(strings.TrimSpace(server), telegramURL), "/")
	if _, err := config.WebURL(server); err != nil {
		return nil, fault.New(fault.Config, "%s %w", URLVariable, err).Then("Give the address of a Bot API server, or leave it unset for Telegram's own.")
	}
	// Message ids belong to one bot. Its id, which starts the token, stays when the token is renewed.
	id, _, _ := strings.Cut(token, ":")
	t := &Telegram{account: fmt.Sprintf("telegram-%.6x", sha256.Sum256([]byte(id)))}
	t.warnings.Interval = time.Minute
	var err error
	t.bot, err = bot.New(token,
		bot.WithServerURL(server), bot.WithSkipGetMe(), bot.WithHTTPClient(longPoll, newBotClient()),
		bot.WithAllowedUpdates(bot.AllowedUpdates{"message"}), bot.WithNotAsyncHandlers(),
		bot.WithDefaultHandler(t.onUpdate), bot.WithErrorsHandler(t.onError))
	return t, err
}

// Name implements [Service].
func (t *Telegram) Name() string { return "telegram" }

// Dir implements [Service].
func (t *Telegram) Dir() string { return accountDir(t.account) }

// Listen implements [Service]. The library tries a failed poll again, for ever.
func (t *Telegram) Listen(outer context.Context, online func(), hear func(Message)) error {
	ctx, stop := context.WithCancelCause(outer)
	defer stop(nil)
	t.hear, t.stop = hear, stop
	for pause := firstRetry; ctx.Err() == nil; pause = min(2*pause, time.Minute) {
		me, err := t.bot.GetMe(ctx)
		if err == nil {
			slog.Info("signed in to Telegram", "bot", "@"+me.Username)
			online()
			t.bot.Start(ctx)
			break
		}
		t.onError(err)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	if outer.Err() != nil {
		return nil
	}
	return context.Cause(ctx)
}

func (t *Telegram) onError(err error) {
	switch {
	case errors.Is(err, context.Canceled):
	case errors.Is(err, bot.ErrorUnauthorized), errors.Is(err, bot.ErrorNotFound):
		t.stop(fault.New(fault.Unauthorized, "Telegram does not accept %s", TokenVariable).Then(tokenNext))
	case errors.Is(err, bot.ErrorConflict):
		t.warnings.Do(func() {
			slog.Warn("another program, or a webhook, takes this bot's messages; if it is not yours, revoke the token", "error", err)
		})
	default:
		t.warnings.Do(func() { slog.Warn("cannot reach Telegram, and will keep trying", "error", err) })
	}
}

// onUpdate passes on a new message from a person. Edits and posts in a channel's name are not.
func (t *Telegram) onUpdate(_ context.Context, _ *bot.Bot, update *models.Update) {
	m := update.Message
	if m == nil || m.From == nil || m.From.IsBot || m.SenderChat != nil {
		return
	}
	isMedia := m.Photo != nil || m.Voice != nil || m.Audio != nil || m.Video != nil || m.Document != nil
	if m.Text == "" && !isMedia { // such as the note that a message was pinned
		return
	}
	heard := Message{
		ID: strconv.Itoa(m.ID), Chat: strconv.FormatInt(m.Chat.ID, 10), Sender: strconv.FormatInt(m.From.ID, 10),
		Name: strings.TrimSpace(m.From.FirstName + " " + m.From.LastName), Time: time.Unix(int64(m.Date), 0), Text: m.Text,
		Forwarded: m.ForwardOrigin != nil || m.ViaBot != nil,
	}
	// In a forum, every message replies to the one that opened its topic.
	if quoted := m.ReplyToMessage; quoted != nil && quoted.ForumTopicCreated == nil {
		heard.ReplyTo = strconv.Itoa(quoted.ID)
	}
	t.hear(heard)
}

// Send implements [Service]. No markup is parsed. Quoted text is marked as preformatted,
// where Telegram makes nothing into a link or a command.
func (t *Telegram) Send(ctx context.Context, chat string, parts []Part) (string, error) {
	params := &bot.SendMessageParams{ChatID: chat, LinkPreviewOptions: &models.LinkPreviewOptions{IsDisabled: bot.True()}}
	var lines []string
	offset := 0
	for _, part := range parts {
		length := len(utf16.Encode([]rune(part.Text)))
		if part.Quoted {
			params.Entities = append(params.Entities, models.MessageEntity{Type: models.MessageEntityTypePre, Offset: offset, Length: length})
		}
		lines = append(lines, part.Text)
		offset += length + 1
	}
	params.Text = strings.Join(lines, "\n")
	sent, err := t.bot.SendMessage(ctx, params)
	if err != nil {
		return "", err
	}
	return strconv.Itoa(sent.ID), nil
}

// botClient suits the library's requests to any Bot API server. Not all of them read multipart
// forms, and some answer an empty poll at once, which would make the library spin.
type botClient struct {
	client *http.Client
	polls  *rate.Limiter
}

func newBotClient() botClient {
	// A redirect would take the token, which is in the path, to another host's logs.
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return botClient{&http.Client{Timeout: longPoll + 15*time.Second, CheckRedirect: noRedirect}, rate.NewLimiter(rate.Every(200*time.Millisecond), 1)}
}

func (c botClient) Do(req *http.Request) (*http.Response, error) {
	if path.Base(req.URL.Path) == "getUpdates" {
		if err := c.polls.Wait(req.Context()); err != nil {
			return nil, err
		}
	}
	body, err := formAsJSON(req)
	if err != nil {
		return nil, err
	}
	plain, err := http.NewRequestWithContext(req.Context(), req.Method, req.URL.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	plain.Header.Set("Content-Type", "application/json")
	return c.client.Do(plain)
}

// formAsJSON converts a request's fields. All that the bridge sends are JSON already, but for
// a message's text.
func formAsJSON(req *http.Request) ([]byte, error) {
	form, err := req.MultipartReader()
	if errors.Is(err, http.ErrNotMultipart) {
		return []byte("{}"), nil
	} else if err != nil {
		return nil, err
	}
	fields := map[string]json.RawMessage{}
	for {
		field, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return json.Marshal(fields)
		} else if err != nil {
			return nil, err
		}
		value, err := io.ReadAll(field)
		if err == nil && field.FormName() == "text" {
			value, err = json.Marshal(string(value))
		}
		if err != nil {
			return nil, err
		}
		fields[field.FormName()] = value
	}
}
