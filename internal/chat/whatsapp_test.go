//go:build unix

package chat

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.mau.fi/whatsmeow"
	waBinary "go.mau.fi/whatsmeow/binary"
	"go.mau.fi/whatsmeow/proto/waAdv"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"

	"remit/internal/fault"
	"remit/internal/testing/gittest"
	"remit/internal/testing/remittest"
	"remit/internal/text/term"
)

// These tests run the library's own store, parsers and event handlers, with no connection.

func jid(text string) types.JID { return gittest.Must(types.ParseJID(text)) }

func internals(c *whatsmeow.Client) *whatsmeow.DangerousInternalClient {
	return c.DangerousInternals() //nolint:staticcheck // the only way in without a server
}

// device is a WhatsApp that listens in the background.
type device struct {
	*WhatsApp
	dials   chan *whatsmeow.Client
	online  chan struct{}
	heard   chan Message
	ended   chan error
	stop    func()
	printed func() string
}

// listen starts a device whose every attempt to connect gives dialErr.
func listen(t *testing.T, phone string, dialErr error) *device {
	screen := gittest.Must(os.Create(filepath.Join(t.TempDir(), "screen")))
	t.Cleanup(func() { screen.Close() })
	d := &device{
		WhatsApp: gittest.Must(NewWhatsApp(phone, term.New(screen))),
		dials:    make(chan *whatsmeow.Client, 1), online: make(chan struct{}, 1), heard: make(chan Message, 1), ended: make(chan error, 1),
		printed: func() string { return string(gittest.Must(os.ReadFile(screen.Name()))) },
	}
	d.redial = 10 * time.Millisecond
	d.connect = func(c *whatsmeow.Client, _ context.Context) error {
		select {
		case d.dials <- c:
		default:
		}
		return dialErr
	}
	var pairings atomic.Int32
	d.pair = func(_ *whatsmeow.Client, _ context.Context, phone string, _ bool, _ whatsmeow.PairClientType, _ string) (string, error) {
		if pairings.Add(1) > 1 {
			t.Error("a second pairing code would cancel the first")
		}
		return "CODE-FOR-" + phone, nil
	}
	if err := os.MkdirAll(d.Dir(), 0o700); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	d.stop = stop
	go func() {
		d.ended <- d.Listen(ctx, func() { d.online <- struct{}{} }, func(m Message) { d.heard <- m })
	}()
	return d
}

func (d *device) shows(t *testing.T, text string) {
	remittest.Eventually(t, "the screen shows "+text, func() bool { return strings.Contains(d.printed(), text) })
}

// linkByQR starts a device in a new home, and does what the library does when a phone has scanned its code.
func linkByQR(t *testing.T) (*device, *whatsmeow.Client) {
	t.Setenv("HOME", t.TempDir())
	d := listen(t, "", nil)
	c := <-d.dials
	internals(c).DispatchEvent(&events.QR{Codes: []string{"2@first", "2@second"}})
	d.shows(t, "█▀")
	c.Store.ID, c.Store.LID = new(jid("15550100:7@s.whatsapp.net")), jid("900:7@lid")
	c.Store.Account = &waAdv.ADVSignedDeviceIdentity{
		Details: []byte{1}, AccountSignature: make([]byte, 64), AccountSignatureKey: make([]byte, 32), DeviceSignature: make([]byte, 64),
	}
	if err := c.Store.Save(t.Context()); err != nil {
		t.Fatal(err)
	}
	internals(c).DispatchEvent(&events.PairSuccess{ID: *c.Store.ID})
	d.shows(t, "Linked.")
	return d, c
}

func TestWhatsAppKeepsItsLinkUntilThePhoneEndsIt(t *testing.T) {
	d, c := linkByQR(t)
	internals(c).DispatchEvent(&events.Disconnected{})
	internals(c).DispatchEvent(&events.Connected{})
	<-d.online
	if info, err := os.Stat(filepath.Join(d.Dir(), "link.db")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the keys: %v, %v", info, err)
	}
	d.stop()
	if err := <-d.ended; err != nil {
		t.Fatal(err)
	}

	d = listen(t, "", errors.New("no network"))
	for range 3 {
		c = <-d.dials
	}
	if c.Store.GetJID().User != "15550100" || d.printed() != "" {
		t.Fatalf("after a restart it is %v, and shows %q", c.Store.ID, d.printed())
	}
	internals(c).HandleConnectFailure(t.Context(), &waBinary.Node{Tag: "failure", Attrs: waBinary.Attrs{"reason": "402", "code": "101", "expire": "60"}})
	holds(t, (<-d.ended).Error(), "temporarily banned")

	// The library sends this event before it deletes the keys.
	d = listen(t, "", nil)
	internals(<-d.dials).DispatchEvent(&events.LoggedOut{Reason: events.ConnectFailureLoggedOut})
	if err := <-d.ended; !fault.Is(err, fault.Unauthorized) {
		t.Fatal(err)
	}
	holds(t, (<-listen(t, "", errors.New("no network")).ended).Error(), "cannot reach WhatsApp: no network") // as only an unlinked one does
}

func TestWhatsAppLinksByPairingCode(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	if _, err := NewWhatsApp("07700 900123", nil); !fault.Is(err, fault.Validation) {
		t.Errorf("a number with no country code: %v", err)
	}
	for want, event := range map[string]any{
		`"timeout"`: &events.Disconnected{}, "outdated": &events.ClientOutdated{}, "passkey": &events.PairPasskeyRequest{},
		"bad signature": &events.PairError{Error: errors.New("bad signature")},
	} {
		d := listen(t, "+44 7700 900123", nil)
		c := internals(<-d.dials)
		c.DispatchEvent(&events.QR{Codes: []string{"2@first"}})
		d.shows(t, "type CODE-FOR-447700900123")
		c.DispatchEvent(&events.QRScannedWithoutMultidevice{})
		d.shows(t, "too old")
		c.DispatchEvent(event)
		holds(t, (<-d.ended).Error(), want)
	}
}

func TestWhatsAppsMessages(t *testing.T) {
	d, c := linkByQR(t)
	defer func() { d.stop(); <-d.ended }()
	c.StoreLIDPNMapping(t.Context(), jid("777@lid"), jid("100@s.whatsapp.net"))
	phone, team, hello := jid("100:3@s.whatsapp.net"), jid("12-34@g.us"), &waE2E.Message{Conversation: new("hello")}
	extended := func(details *waE2E.ContextInfo) *waE2E.Message {
		return &waE2E.Message{ExtendedTextMessage: &waE2E.ExtendedTextMessage{Text: new("hello"), ContextInfo: details}}
	}
	receive := func(id string, attrs waBinary.Attrs, content *waE2E.Message) {
		attrs["id"], attrs["t"], attrs["notify"] = id, "1700000000", "Ada"
		info := gittest.Must(internals(c).ParseMessageInfo(&waBinary.Node{Tag: "message", Attrs: attrs}))
		internals(c).DispatchEvent((&events.Message{Info: *info, RawMessage: content}).UnwrapRaw())
	}
	for name, test := range map[string]struct {
		attrs   waBinary.Attrs
		content *waE2E.Message
		want    Message // empty if it is not heard
	}{
		"direct":         {waBinary.Attrs{"from": phone}, hello, Message{Chat: ada, Text: "hello"}},
		"anonymous":      {waBinary.Attrs{"from": jid("555@lid"), "sender_pn": phone}, hello, Message{Chat: ada, Text: "hello"}},
		"known by store": {waBinary.Attrs{"from": jid("777:2@lid")}, hello, Message{Chat: ada, Text: "hello"}},
		"group":          {waBinary.Attrs{"from": team, "addressing_mode": "lid", "participant": jid("555@lid"), "participant_pn": phone}, hello, Message{Chat: "12-34@g.us", Text: "hello"}},
		"reply":          {waBinary.Attrs{"from": phone}, extended(&waE2E.ContextInfo{StanzaID: new("Q")}), Message{Chat: ada, Text: "hello", ReplyTo: "Q"}},
		"forwarded":      {waBinary.Attrs{"from": phone}, extended(&waE2E.ContextInfo{IsForwarded: new(true)}), Message{Chat: ada, Text: "hello", Forwarded: true}},
		"disappearing":   {waBinary.Attrs{"from": phone}, &waE2E.Message{EphemeralMessage: &waE2E.FutureProofMessage{Message: hello}}, Message{Chat: ada, Text: "hello"}},
		"voice":          {waBinary.Attrs{"from": phone}, &waE2E.Message{AudioMessage: &waE2E.AudioMessage{}}, Message{Chat: ada}},

		"an anonymous id with a listed number's digits": {attrs: waBinary.Attrs{"from": jid("100@lid")}, content: hello},

		"own":      {attrs: waBinary.Attrs{"from": jid("15550100@s.whatsapp.net"), "recipient": phone}, content: hello},
		"status":   {attrs: waBinary.Attrs{"from": types.StatusBroadcastJID, "participant": phone}, content: hello},
		"channel":  {attrs: waBinary.Attrs{"from": jid("100@newsletter")}, content: hello},
		"edit":     {attrs: waBinary.Attrs{"from": phone, "edit": "1"}, content: hello},
		"reaction": {attrs: waBinary.Attrs{"from": phone}, content: &waE2E.Message{ReactionMessage: &waE2E.ReactionMessage{Text: new("👍")}}},
	} {
		receive(name, test.attrs, test.content)
		receive("next", waBinary.Attrs{"from": phone}, hello)
		var got Message
		for m := <-d.heard; m.ID != "next"; m = <-d.heard {
			got = m
		}
		if test.want.Chat != "" {
			test.want.ID, test.want.Sender, test.want.Name, test.want.Time = name, ada, "Ada", time.Unix(1700000000, 0)
		}
		if got != test.want {
			t.Errorf("%s: heard %+v", name, got)
		}
	}

	if _, err := d.Send(t.Context(), ada, []Part{{Text: "x"}}); !errors.Is(err, whatsmeow.ErrNotConnected) {
		t.Errorf("sending with no connection: %v", err)
	}
	to, message := whatsAppMessage(team.String(), []Part{{Text: "It asks:"}, {Text: "│ ```*x*", Quoted: true}})
	if to != team || message.GetConversation() != "It asks:\n```│ `\u200b`\u200b`\u200b*x*```" {
		t.Errorf("to %s: %q", to, message.GetConversation())
	}
}
