//go:build e2e

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"remit/internal/testing/remittest"
)

// dashTab is a tab of real Chromium. Any exception in the page fails the test.
type dashTab struct {
	t   *testing.T
	ctx context.Context
}

func dashBrowser(t *testing.T) *dashTab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 860), chromedp.WSURLReadTimeout(3*time.Minute),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 8*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	tab := &dashTab{t, ctx}
	tab.do()
	err = chromedp.Listen(ctx, func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("the page threw: %s", event.ExceptionDetails.Exception.Description)
		case *page.EventJavascriptDialogOpening: // the page confirms what cannot be undone
			go func() {
				_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
			}()
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return tab
}

func (b *dashTab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// eval returns an expression's value as text, or "" during a navigation.
func (b *dashTab) eval(format string, args ...any) string {
	value, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+fmt.Sprintf(format, args...)+")"))
	return value
}

func (b *dashTab) until(format string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(90 * time.Second); b.eval(format, args...) != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s\nThe page says:\n%s", fmt.Sprintf(format, args...), b.eval("document.body.innerText"))
		}
	}
}

// shows waits until an element that the selector picks holds each text.
func (b *dashTab) shows(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text)
	}
}

func (b *dashTab) count(selector string, n int) {
	b.t.Helper()
	b.until("document.querySelectorAll(%q).length === %d", selector, n)
}

// open follows a sign-in file, as a browser that remit starts does.
func (b *dashTab) open(file string) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, page.Navigate, page.NavigateParams{URL: "file://" + file}); err != nil {
		b.t.Fatal(err)
	}
	b.shows(".signal", "Live")
}

func (b *dashTab) visit(hash string) { b.eval("location.hash = %q", hash) }

func (b *dashTab) click(selector string) {
	b.t.Helper()
	b.until("document.querySelector(%q)?.closest('[inert]') === null", selector)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *dashTab) write(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.do(chromedp.KeyEvent(text))
}

// screenshot saves a screenshot, if REMIT_SCREENSHOTS names a folder for them.
func (b *dashTab) screenshot(name string) {
	b.t.Helper()
	dir := os.Getenv("REMIT_SCREENSHOTS")
	if dir == "" {
		return
	}
	image, err := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, name+".png"), image, 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

// dashServe runs `remit dashboard`, and returns the file that signs a browser in.
func dashServe(r *remittest.Repo, flags ...string) string {
	r.T.Helper()
	cmd := r.Command("remit", append([]string{"dashboard", "--http", "0"}, flags...)...)
	cmd.Stderr = r.T.Output()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		r.T.Fatal(err)
	}
	r.T.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if line := strings.TrimSpace(lines.Text()); strings.HasSuffix(line, ".html") {
			return line
		}
	}
	r.T.Fatal("remit dashboard named no sign-in file")
	return ""
}
