//go:build e2e

package e2e

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// chromium drives Chromium through its DevTools protocol. Any exception in the page fails the test.
type chromium struct {
	t   *testing.T
	ctx context.Context
}

func dashChromium(t *testing.T, width, height int64) *chromium {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on the PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WindowSize(1280, 1000), chromedp.WSURLReadTimeout(3*time.Minute),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(context.Background(), 12*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	c := &chromium{t, ctx}
	c.do(chromedp.EmulateViewport(width, height))
	c.check(chromedp.Listen(ctx, func(event any) {
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			t.Errorf("the page threw: %s", event.ExceptionDetails.Exception.Description)
		case *page.EventJavascriptDialogOpening:
			go func() {
				_, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true})
			}()
		}
	}))
	return c
}

func (c *chromium) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *chromium) do(step chromedp.Action[chromedp.Void]) { c.check(chromedp.Do(c.ctx, step)) }

func (c *chromium) navigate(url string) {
	_, err := chromedp.Call(c.ctx, page.Navigate, page.NavigateParams{URL: url})
	c.check(err)
}

func (c *chromium) evaluate(expression string) string {
	value, _ := chromedp.Run(c.ctx, chromedp.Evaluate[string](expression))
	return value
}

func (c *chromium) point(x, y float64) {
	c.do(chromedp.MouseEvent(input.DispatchMouseEventType("mouseMoved"), x, y))
}

func (c *chromium) clickAt(x, y float64) { c.do(chromedp.MouseClickXY(x, y)) }

// press gives a key's text with its keydown event, so that a page which handles the key keeps it from being typed.
// A line feed is Shift+Enter.
func (c *chromium) press(keys string) {
	for _, key := range keys {
		event := input.DispatchKeyEventParams{Type: "keyDown", Key: string(key), Text: string(key)}
		if name := map[rune]string{'\r': "Enter", '\x1b': "Escape"}[key]; name != "" {
			event.Key, event.WindowsVirtualKeyCode = name, int64(key)
		}
		if key == '\n' {
			const shift = 8
			event = input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: '\r', Modifiers: shift}
		}
		if key == '\x1b' {
			event.Text = ""
		}
		_, err := chromedp.Call(c.ctx, input.DispatchKeyEvent, event)
		c.check(err)
		_, err = chromedp.Call(c.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyUp", Key: event.Key})
		c.check(err)
	}
}

func (c *chromium) capture() []byte {
	image, err := chromedp.Run(c.ctx, chromedp.CaptureScreenshot())
	c.check(err)
	return image
}
