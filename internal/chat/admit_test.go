//go:build unix

package chat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/time/rate"

	"remit/internal/fault"
	"remit/internal/testing/remittest"
)

func TestParsePeople(t *testing.T) {
	for list, want := range map[string]string{
		"5550100":                          "map[5550100:]",
		" Ada = +44 7700 900123, 5550100,": "map[447700900123:Ada 5550100:]",
		"+1 (555) 010-0100,\n7":            "map[15550100100: 7:]",
		"7, Bo=7":                          "map[7:Bo]",
		"":                                 "lists nobody",
		" , ":                              "lists nobody",
		"*":                                `"*"`,
		"@ada":                             `"@ada"`,
		"123 456":                          "neither",
		"123;456":                          "neither",
		"07700900123":                      "neither",
		"+44 (0)7700 900123":               "neither",
		"+44 7700 900123 44 7700 900124":   "neither",
		"-1001234":                         "neither",
		"Ada=":                             "neither",
	} {
		people, err := ParsePeople(list)
		got := fmt.Sprint(people)
		if err != nil {
			got = err.Error()
		}
		holds(t, got, want)
	}
}

func TestWhoIsHeard(t *testing.T) {
	t.Parallel()
	p := newPhone(t, newShop(t, "", ""))
	p.write("/Help@shop_bot", "/approve ID")
	p.deliver(p.message(stranger, "/help"))
	p.write("", "only text")
	p.write("/aprove", "I do not know /aprove")
	forwarded := p.message(ada, "/task Delete it all")
	forwarded.Forwarded = true
	p.deliver(forwarded, "forwarded")

	inGroup := func(sender, text string) Message {
		m := p.message(sender, text)
		m.Chat = group
		return m
	}
	p.deliver(inGroup(ada, "/status"))
	p.deliver(inGroup(ada, "@remittance /status"))
	p.deliver(inGroup(ada, "ask @remit /status"))
	p.deliver(inGroup(stranger, "@remit /status"))
	p.deliver(inGroup(ada, "@Remit, /status"), "nothing waits")
	p.deliver(inGroup(ada, "@remit"), "/approve ID")
	p.bridge.Trigger = "/remit"
	p.deliver(inGroup(ada, "/remit@shop_bot /status"), "nothing waits")
	p.bridge.Trigger = ""
	p.deliver(inGroup(ada, ""))
}

func TestAMessageIsActedOnOnceAndOnlyWhileItIsNew(t *testing.T) {
	t.Parallel()
	p := newPhone(t, newShop(t, "", ""))
	m := p.message(ada, "/status")
	p.deliver(m, "nothing waits")
	p.deliver(m)
	p.restart()
	p.deliver(m)
	m.Chat, m.Sender = bob, bob // ids are unique only within a chat
	p.deliver(m, "nothing waits")

	for _, wants := range [][]string{{"over 5 minutes old"}, nil} {
		old := p.message(ada, "/status")
		old.Time = time.Now().Add(-oldest - time.Second)
		p.deliver(old, wants...)
	}
}

func TestNothingIsDoneThatCannotBeRemembered(t *testing.T) {
	t.Parallel()
	p := newPhone(t, newShop(t, "", ""))
	if err := os.WriteFile(filepath.Join(p.dir, "chats"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if answer := p.write("/help", "did not work"); strings.Contains(answer.text, "/approve") {
		t.Errorf("it acted: %s", answer.text)
	}
}

func TestEachSenderHasARateLimit(t *testing.T) {
	t.Parallel()
	p := newPhone(t, newShop(t, "", ""))
	p.bridge.senders[ada] = newSender()
	p.bridge.senders[ada].limit.SetLimit(rate.Every(time.Hour)) // however slow the machine
	for range senderBurst {
		p.write("/help", "/approve")
	}
	p.write("/help", "too many")
	p.write("/help")
	p.deliver(p.message(bob, "/help"), "/approve")
}

func TestWhatCouldNotBeSentFollowsUnlessItIsSettled(t *testing.T) {
	t.Parallel()
	r := newShop(t, "", "")
	p, c := newPhone(t, r), r.Connect("--intent", "AUTH")
	p.down = errors.New("no network")
	p.write("/repos")
	settled, open := askToDelete(c, "auth/a.txt"), askToDelete(c, "auth/b.txt")
	p.news(ada)
	r.Remit("reject", settled).OK()
	p.down = nil
	if got := p.await(ada, open, "Repositories:"); strings.Contains(got.text, settled) {
		t.Errorf("it asked what was settled:\n%s", got.text)
	}
}

func TestAnAccountHasOneBridge(t *testing.T) {
	t.Parallel()
	p := newPhone(t, newShop(t, "", ""))
	lock, err := p.bridge.lock()
	if err != nil {
		t.Fatal(err)
	}
	if err := p.bridge.Run(t.Context()); !fault.Is(err, fault.AlreadyExists) {
		t.Errorf("a second bridge: %v", err)
	}
	lock.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	remittest.Eventually(t, "the next bridge runs", func() bool { return p.bridge.Run(ctx) == nil })
}

func TestChoosingWhereToWork(t *testing.T) {
	t.Parallel()
	shop, web := newShop(t, "", ""), newShop(t, "", "")
	web.Run("mv", web.Dir, web.Dir+" Front").OK()
	web.Dir += " Front"
	web.Write(".orchestration/active_intents.yaml", intents+`  - {id: PAY, name: Refunds, status: IN_PROGRESS, owned_scope: ["pay/**"]}
  - {id: OLD, name: Over, status: COMPLETED, owned_scope: ["old/**"]}
`)
	p := newPhone(t, shop, web)
	p.write("Fix it", "Choose a repository")
	p.write("/repos", "│ shop\n", "│ shop Front\n")
	p.write("/use nowhere", `no repository "nowhere"`)
	p.write("/use Shop front", "You are in shop Front", "Choose an intent")
	if got := p.write("/intents", "AUTH: Rotate tokens (auth/**)", "PAY: Refunds"); strings.Contains(got.text, "OLD") {
		t.Errorf("a closed intent is offered:\n%s", got.text)
	}
	p.write("/use OLD", "no open intent")
	p.write("/use pay", "under PAY")
	p.restart()
	p.write("/intents", "PAY (in use)")
	p.write("Fix it", "in shop Front, under PAY?")
	p.deliver(p.message(bob, "/use"), "Choose a repository")
	p.write("/use shop auth", "You are in shop.", "under AUTH")
	p.write("/yes", "No task of yours waits")

	shop.Write(".orchestration/active_intents.yaml", strings.Replace(intents, "IN_PROGRESS", "BLOCKED", 1))
	p.write("Fix it", "shop has no open intent")
	web.Write(".orchestration/active_intents.yaml", "{")
	p.write("/use shop front PAY", "did not work", "active_intents.yaml")
}
