package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "github.com/mattn/go-sqlite3" // for whatsmeow's store
	"github.com/skip2/go-qrcode"
	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/store/sqlstore"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"
	waLog "go.mau.fi/whatsmeow/util/log"
	"golang.org/x/time/rate"

	"remit/internal/fault"
	"remit/internal/text/term"
)

// WhatsApp is a device that is linked to a phone's account, as WhatsApp Web is.
type WhatsApp struct {
	phone  string // link this number by pairing code; if empty, link by QR code
	out    *term.Printer
	client *whatsmeow.Client

	warnings rate.Sometimes

	// These are replaced in tests, which must never dial WhatsApp.
	pair    func(*whatsmeow.Client, context.Context, string, bool, whatsmeow.PairClientType, string) (string, error)
	connect func(*whatsmeow.Client, context.Context) error
	redial  time.Duration // between looks at whether the connection is up
}

// NewWhatsApp makes no connection. Unless the device is linked already, [WhatsApp.Listen] prints
// a QR code to out or, given the account's phone number, a pairing code.
func NewWhatsApp(phone string, out *term.Printer) (*WhatsApp, error) {
	digits, valid := parseID(phone)
	if phone != "" && !valid {
		return nil, fault.New(fault.Validation, "%.40q is not a phone number with its country code", phone).Then("Write it like +44 7700 900123.")
	}
	return &WhatsApp{
		phone: digits, out: out, warnings: rate.Sometimes{Interval: 10 * time.Minute},
		pair: (*whatsmeow.Client).PairPhone, connect: (*whatsmeow.Client).ConnectContext, redial: 30 * time.Second,
	}, nil
}

// Name implements [Service].
func (w *WhatsApp) Name() string { return "whatsapp" }

// Dir implements [Service].
func (w *WhatsApp) Dir() string { return accountDir("whatsapp") }

// openStore opens the database that holds the link's keys.
func (w *WhatsApp) openStore(ctx context.Context) (*sqlstore.Container, error) {
	path := filepath.Join(w.Dir(), "link.db")
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600) // SQLite would make it readable by all
	if err != nil {
		return nil, err
	}
	file.Close()
	address := "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?_foreign_keys=on&_journal_mode=WAL&_busy_timeout=10000&_txlock=immediate"
	container, err := sqlstore.New(ctx, "sqlite3", address, libraryLog{})
	if err != nil {
		return nil, fault.New(fault.Config, "the WhatsApp link in %s cannot be read: %w", path, err).Then("Delete that file, and link again.")
	}
	return container, nil
}

// Listen implements [Service]. The library reconnects too, but its pauses grow without limit,
// and it gives up if the first connection after linking fails.
func (w *WhatsApp) Listen(ctx context.Context, online func(), hear func(Message)) error {
	container, err := w.openStore(ctx)
	if err != nil {
		return err
	}
	defer container.Close()
	device, err := container.GetFirstDevice(ctx)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	w.client = whatsmeow.NewClient(device, libraryLog{})
	w.client.BackgroundEventCtx = ctx
	defer w.client.Disconnect()
	defer stop()

	// The library stops reading from the network while a handler runs, so this one only queues.
	happened := make(chan any, 256)
	w.client.AddEventHandler(func(event any) {
		select {
		case happened <- event:
		case <-ctx.Done():
		}
	})
	if device.ID != nil {
		w.ensureConnected(ctx)
	} else if err := w.link(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	for redial := time.Tick(w.redial); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-redial:
			if len(happened) == 0 { // an event may say that the connection is closed for good
				w.ensureConnected(ctx)
			}
		case event := <-happened:
			if e, unlinked := event.(*events.LoggedOut); unlinked {
				return forgetLink(ctx, container, e)
			} else if err := w.onEvent(ctx, event, online, hear); err != nil {
				return err
			}
		}
	}
}

func (w *WhatsApp) ensureConnected(ctx context.Context) {
	if w.client.IsConnected() {
		return
	}
	if err := w.connect(w.client, ctx); err != nil && !errors.Is(err, whatsmeow.ErrAlreadyConnected) && ctx.Err() == nil {
		w.warnings.Do(func() { slog.Warn("cannot reach WhatsApp, and will keep trying", "error", err) })
	}
}

// forgetLink deletes keys that WhatsApp no longer accepts, so that the next start links again. The
// library does so too, but only after it has sent the event, when the store may have been closed.
func forgetLink(ctx context.Context, container *sqlstore.Container, e *events.LoggedOut) error {
	devices, err := container.GetAllDevices(ctx)
	for _, device := range devices {
		err = errors.Join(err, container.DeleteDevice(ctx, device))
	}
	return cmp.Or[error](err, fault.New(fault.Unauthorized, "WhatsApp has ended the link: %s", e.Reason).Then("Start the bridge again to make a new one."))
}

func (w *WhatsApp) onEvent(ctx context.Context, event any, online func(), hear func(Message)) error {
	switch e := event.(type) {
	case *events.Connected:
		online()
	case *events.Disconnected:
		w.warnings.Do(func() { slog.Warn("lost the connection to WhatsApp, and will keep trying") })
	case *events.Message:
		if m, ok := w.read(ctx, e); ok {
			hear(m)
		}
	case events.PermanentDisconnect:
		return fault.New(fault.Harness, "WhatsApp has closed the connection for good: %s", e.PermanentDisconnectDescription()).
			Then("If the client is outdated, upgrade remit. Otherwise look at the account on its phone before you start the bridge again.")
	}
	return nil
}

// link connects, and guides a person through linking.
func (w *WhatsApp) link(ctx context.Context) error {
	steps, err := w.client.GetQRChannel(ctx)
	if err != nil {
		return err
	}
	if err := w.connect(w.client, ctx); err != nil {
		return fault.New(fault.Harness, "cannot reach WhatsApp: %w", err).Then("Check the network, and start the bridge again.")
	}
	for first := true; ; first = false {
		var step whatsmeow.QRChannelItem
		select {
		case <-ctx.Done():
			return nil
		case step = <-steps:
		}
		switch step.Event {
		case whatsmeow.QRChannelSuccess.Event:
			w.out.Printf("Linked. Write /help to this number from a phone that is in %s.", AllowVariable)
			return nil
		case whatsmeow.QRChannelScannedWithoutMultidevice.Event:
			w.out.Printf("That phone's WhatsApp is too old. Update it, and scan again.")
		case whatsmeow.QRChannelEventCode:
			err = w.offer(ctx, step.Code, first)
		case whatsmeow.QRChannelEventPasskeyRequest, whatsmeow.QRChannelEventPasskeyResponse:
			return fault.New(fault.Harness, "WhatsApp wants a passkey to link this account, and the bridge cannot give one").Then("Use another account, or Telegram.")
		default:
			err = cmp.Or(step.Error, fmt.Errorf("it ended with %q", step.Event))
		}
		if err != nil {
			return fault.New(fault.Harness, "linking to WhatsApp failed: %w", err).Then("Start the bridge again, with the phone at hand.")
		}
	}
}

// offer shows a code to link with. QR codes follow each other; a pairing code outlasts them all.
func (w *WhatsApp) offer(ctx context.Context, code string, first bool) error {
	const menu = "On the spare phone, open WhatsApp's Linked devices, choose Link a device,"
	if w.phone != "" {
		if !first {
			return nil
		}
		// WhatsApp accepts only the name of a common browser here.
		pairing, err := w.pair(w.client, ctx, w.phone, true, whatsmeow.PairClientChrome, "Chrome (Linux)")
		if err == nil {
			w.out.Printf("%s choose to link with the phone number, and type %s", menu, pairing)
		}
		return err
	}
	qr, err := qrcode.New(code, qrcode.Low)
	if err != nil {
		return err
	}
	const whiteOnBlack term.Style = "97;40" // a light theme would invert the code
	w.out.Printf("%s and scan this:", menu)
	for line := range strings.Lines(qr.ToSmallString(false)) {
		w.out.Printf("%s", w.out.Paint(whiteOnBlack, strings.TrimSuffix(line, "\n")))
	}
	return nil
}

// read converts a new message from another account, in a direct chat or a group. The account's
// own messages never count, so nothing that the bridge says can come back as a command.
func (w *WhatsApp) read(ctx context.Context, e *events.Message) (m Message, ok bool) {
	info, content := e.Info, e.Message
	inGroup := info.Chat.Server == types.GroupServer
	if info.IsFromMe || e.IsEdit || info.Edit != types.EditAttributeEmpty || info.IsGroup && !inGroup { // the last is a status or a broadcast
		return m, false
	}
	sender := info.Sender
	if sender.Server == types.HiddenUserServer { // an anonymous id, whose digits are not a phone number
		if sender = info.SenderAlt; sender.IsEmpty() {
			sender, _ = w.client.Store.GetAltJID(ctx, info.Sender.ToNonAD()) // an unknown sender is not heard
		}
	}
	text := cmp.Or(content.GetConversation(), content.GetExtendedTextMessage().GetText())
	isMedia := content.GetImageMessage() != nil || content.GetAudioMessage() != nil || content.GetVideoMessage() != nil || content.GetDocumentMessage() != nil
	if sender.Server != types.DefaultUserServer || text == "" && !isMedia {
		return m, false
	}
	details := content.GetExtendedTextMessage().GetContextInfo()
	m = Message{
		ID: info.ID, Chat: sender.User, Sender: sender.User, Name: info.PushName, Time: info.Timestamp, Text: text,
		ReplyTo: details.GetStanzaID(), Forwarded: details.GetIsForwarded(),
	}
	if inGroup {
		m.Chat = info.Chat.String()
	}
	return m, true
}

// Send implements [Service].
func (w *WhatsApp) Send(ctx context.Context, chat string, parts []Part) (string, error) {
	to, message := whatsAppMessage(chat, parts)
	sent, err := w.client.SendMessage(ctx, to, message)
	return sent.ID, err
}

// whatsAppMessage puts quoted text in a monospaced block, where WhatsApp applies no other
// markup. A zero-width space after each of its backticks keeps it from closing the block.
func whatsAppMessage(chat string, parts []Part) (to types.JID, message *waE2E.Message) {
	var lines []string
	for _, part := range parts {
		if part.Quoted {
			part.Text = "```" + strings.ReplaceAll(part.Text, "`", "`\u200b") + "```"
		}
		lines = append(lines, part.Text)
	}
	user, server, _ := strings.Cut(chat, "@")
	return types.NewJID(user, cmp.Or(server, types.DefaultUserServer)), &waE2E.Message{Conversation: new(strings.Join(lines, "\n"))}
}

// libraryLog passes on whatsmeow's warnings. Its other levels hold keys and messages.
type libraryLog struct{}

func (libraryLog) Errorf(format string, args ...any) {
	slog.Warn("whatsmeow reports", "error", fmt.Sprintf(format, args...))
}
func (l libraryLog) Warnf(format string, args ...any) { l.Errorf(format, args...) }
func (libraryLog) Infof(string, ...any)               {}
func (libraryLog) Debugf(string, ...any)              {}
func (l libraryLog) Sub(string) waLog.Logger          { return l }
