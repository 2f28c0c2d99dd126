package notify

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"remit/internal/spec/config"
	"remit/internal/version"
)

// Check says what is wrong with a target's settings, without sending anything.
func (t Target) Check() error {
	_, err := t.request(context.Background(), "", Message{})
	return err
}

// request builds the HTTP request for the target's service. The id is the same on every try.
func (t Target) request(ctx context.Context, id string, m Message) (*http.Request, error) {
	address, err := config.WebURL(t.url)
	if err != nil {
		return nil, fmt.Errorf("its address %w", err)
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"remit/" + version.String()}}
	var body []byte
	switch t.Service {
	case Webhook:
		body, err = t.forWebhook(header, id, m)
	case Slack:
		body, err = forSlack(m)
	case Ntfy:
		body, err = t.forNtfy(header, address, m)
	}
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	req.Header = header
	return req, nil
}

// forWebhook follows Standard Webhooks, so that its libraries can check the signature.
func (t Target) forWebhook(header http.Header, id string, m Message) ([]byte, error) {
	body, err := json.Marshal(struct {
		Version   int       `json:"version"`
		Type      string    `json:"type"`
		Timestamp time.Time `json:"timestamp"`
		Data      Message   `json:"data"`
	}{1, m.Type, m.Time, m})
	if err != nil {
		return nil, err
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	signature, err := sign(t.secret, id, now, body)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", now)
	header.Set("Webhook-Signature", signature)
	return body, err
}

func sign(secret, id, timestamp string, body []byte) (string, error) {
	key := []byte(secret)
	if encoded, standard := strings.CutPrefix(secret, "whsec_"); standard {
		var err error
		if key, err = base64.StdEncoding.DecodeString(encoded); err != nil {
			return "", errors.New("what follows whsec_ in REMIT_NOTIFY_WEBHOOK_SECRET must be base64")
		}
	}
	if len(key) == 0 {
		return "", errors.New("REMIT_NOTIFY_WEBHOOK_SECRET is not set, and a webhook is never sent unsigned")
	}
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
	return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)), nil
}

// forSlack puts an agent's text in a plain_text block, where it can neither link nor mention.
func forSlack(m Message) ([]byte, error) {
	type text struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	type block struct {
		Type string `json:"type"`
		Text text   `json:"text"`
	}
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	return json.Marshal(struct {
		Text   string  `json:"text"` // what a phone's notification shows
		Blocks []block `json:"blocks"`
	}{escape(m.heading() + ": " + m.Title), []block{
		{"section", text{"mrkdwn", fmt.Sprintf(":%s: *<%s|%s>*", m.style().emoji, escape(m.Link), escape(m.heading()))}},
		{"section", text{"plain_text", escape(m.Title)}},
	}})
}

// forNtfy publishes as JSON, which unlike headers carries any character. That
// goes to the server's root, so the topic moves from the address to the body.
func (t Target) forNtfy(header http.Header, address *url.URL, m Message) ([]byte, error) {
	root, topic := path.Split(strings.TrimRight(address.Path, "/"))
	if topic == "" {
		return nil, errors.New("its address must end in a topic, as in https://ntfy.sh/my-topic")
	}
	address.Path, address.RawPath = root, ""
	if t.secret != "" {
		header.Set("Authorization", "Bearer "+t.secret)
	}
	return json.Marshal(struct {
		Topic    string   `json:"topic"`
		Title    string   `json:"title"`
		Message  string   `json:"message"`
		Click    string   `json:"click"`
		Tags     []string `json:"tags"`
		Priority int      `json:"priority"`
	}{topic, m.heading(), m.Title, m.Link, []string{m.style().emoji}, m.style().priority})
}

// withoutURL drops the address from an error, since it may be the secret.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// retryable is a failure that may be temporary.
type retryable struct {
	error
	after time.Duration // the receiver's Retry-After
}

// Send makes one try at delivering a message.
func (t Target) Send(ctx context.Context, id string, m Message) error {
	req, err := t.request(ctx, id, m)
	if err != nil {
		return err
	}
	// A redirect would turn the POST into a GET, and seem to have succeeded.
	client := &http.Client{Timeout: 15 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	res, err := client.Do(req)
	if err != nil {
		return retryable{error: withoutURL(err)}
	}
	res.Body.Close()
	err = fmt.Errorf("it answered %d %s", res.StatusCode, http.StatusText(res.StatusCode))
	switch code := res.StatusCode; {
	case code/100 == 2:
		return nil
	case code/100 == 5 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		seconds, _ := strconv.ParseUint(res.Header.Get("Retry-After"), 10, 16) // without one, the usual backoff applies
		return retryable{err, time.Duration(seconds) * time.Second}
	}
	return err
}
