package server

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"remit/governance"
)

func TestThePageOpensOnlyWhereAPersonCanSeeIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the test's browser is a shell script")
	}
	for _, each := range []struct {
		name, variable, value, config string
		opens                         bool
	}{
		{name: "on a desktop", variable: "DISPLAY", value: ":99", opens: true},
		{name: "without a browser", variable: "BROWSER", value: "none"},
		{name: "inside an agent's command", variable: "REMIT_COMMAND", value: "1"},
		{name: "switched off", variable: "DISPLAY", value: ":99", config: "approvals: {open_browser: false}"},
	} {
		t.Run(each.name, func(t *testing.T) {
			o := shop(t)
			repo := o.Hub.Repos()[0]
			must(t, os.WriteFile(filepath.Join(repo.Root, ".orchestration", "config.yaml"), []byte(each.config), 0o644))
			browser := filepath.Join(t.TempDir(), "browser")
			must(t, os.WriteFile(browser, []byte("#!/bin/sh\n"), 0o755))
			for name, value := range map[string]string{"BROWSER": browser, "DISPLAY": ":99", "REMIT_COMMAND": "", "REMIT_TASK": ""} {
				t.Setenv(name, value)
			}
			t.Setenv(each.variable, each.value)

			p := newPage(o)
			defer p.close()
			told := p.show(repo, governance.Request{ID: "first"})
			if (told != "") != each.opens || (p.url != "") != each.opens {
				t.Fatalf("the agent was told %q, and the page is at %q", told, p.url)
			}
			if !each.opens {
				return
			}
			res, err := http.Get(p.url + "/healthz")
			must(t, err)
			must(t, res.Body.Close())
			first := p.ticket.Link
			if p.show(repo, governance.Request{ID: "second"}) != told || p.ticket.Link != first || res.StatusCode != http.StatusOK {
				t.Errorf("a second request should use the page that is opening, which answered %s", res.Status)
			}
		})
	}
}
