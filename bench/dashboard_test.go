//go:build bench

package bench

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

// dashSignIn serves a repository, and returns a function that times a request of
// its page, up to the end of the answer's first line.
func dashSignIn(b *testing.B, r *remittest.Repo) func(path string) time.Duration {
	base := r.ServeHTTP()
	jar, _ := cookiejar.New(nil) // it never fails
	var session struct{ Token string }
	call := func(method, path, body string) []byte {
		req, err := http.NewRequestWithContext(b.Context(), method, base+"/api/"+path, strings.NewReader(body))
		if err != nil {
			b.Fatal(err)
		}
		req.Header = http.Header{"Origin": {base}, "X-Remit-Session": {session.Token}}
		res, err := (&http.Client{Jar: jar}).Do(req)
		if err != nil {
			b.Fatal(err)
		}
		defer res.Body.Close()
		line, err := bufio.NewReader(res.Body).ReadBytes('\n')
		if err != nil || res.StatusCode != http.StatusOK {
			b.Fatalf("%s: %s, %v", path, line, err)
		}
		return line
	}
	out := strings.Fields(r.Remit("dashboard", "--at", base).OK())
	ticket := regexp.MustCompile(`ticket=(\w+)`).FindStringSubmatch(r.Read(out[len(out)-1]))[1]
	if err := json.Unmarshal(call(http.MethodPost, "session", `{"ticket":"`+ticket+`"}`), &session); err != nil {
		b.Fatal(err)
	}
	return func(path string) time.Duration {
		start := time.Now()
		call(http.MethodGet, path+"workspace=shop", "")
		return time.Since(start)
	}
}

// BenchmarkDashboard compares the page's requests on a ledger of a million
// records with those on one of a thousand.
func BenchmarkDashboard(b *testing.B) {
	var pages []func(string) time.Duration
	for _, records := range []int{1_000_000, 1000} {
		r := remittest.NewRepo(b, remittest.Files{".orchestration/active_intents.yaml": serveIntents, "src/price.ts": sevenKB(0)})
		fillLedger(b, r, records)
		r.Remit("intent", "show", "A").OK() // builds the index, which normal use keeps up to date
		pages = append(pages, dashSignIn(b, r))
	}
	for name, path := range map[string]string{"overview": "live?", "timeline": "ledger?", "intent": "intent?id=A&", "files": "files?"} {
		alternate(b, name, 51, func(int) time.Duration { return pages[0](path) }, func(int) time.Duration { return pages[1](path) })
	}
}
