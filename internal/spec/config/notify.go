package config

import (
	"errors"
	"net/url"
	"slices"

	"gopkg.in/yaml.v3"

	"remit/internal/fault"
)

// Notify holds the notification settings. The file is committed, so it has no
// place for a secret: those, and URLs that are secrets, come from the environment.
type Notify struct {
	On        []string `yaml:"on" doc:"What to notify of: approval, question, task and violation (a standing violation). The default is all."`
	Webhook   string   `yaml:"webhook" doc:"A URL that gets signed JSON. REMIT_NOTIFY_WEBHOOK overrides it, and REMIT_NOTIFY_WEBHOOK_SECRET signs."`
	Slack     string   `yaml:"slack" doc:"A Slack incoming webhook. It is a secret: prefer REMIT_NOTIFY_SLACK."`
	Ntfy      string   `yaml:"ntfy" doc:"An ntfy topic's URL. REMIT_NOTIFY_NTFY overrides it."`
	Dashboard string   `yaml:"dashboard" doc:"The dashboard's address, for links. REMIT_NOTIFY_DASHBOARD overrides it."`
}

func (c *Config) checkNotify(node *yaml.Node) error {
	n := c.Notify
	line := lineOf(node, "notify")
	for _, kind := range n.On {
		if !slices.Contains([]string{"approval", "question", "task", "violation"}, kind) {
			return fault.InFile(File, line, "notify.on: %q is not one of approval, question, task and violation", kind)
		}
	}
	for _, setting := range [][2]string{{"webhook", n.Webhook}, {"slack", n.Slack}, {"ntfy", n.Ntfy}, {"dashboard", n.Dashboard}} {
		if setting[1] == "" {
			continue
		}
		if _, err := WebURL(setting[1]); err != nil {
			return fault.InFile(File, line, "notify.%s %v", setting[0], err)
		}
	}
	return nil
}

// WebURL parses an http or https URL. Its error does not repeat the text, which
// may be a secret.
func WebURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("must be a URL that starts with https:// or http://")
	}
	return u, nil
}
