//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"remit/internal/testing/remittest"
)

// dashDriver works a real browser with the events that a person's hands would cause.
type dashDriver interface {
	navigate(url string)
	// evaluate returns the text that an expression gives, or "" during a navigation.
	evaluate(expression string) string
	point(x, y float64)
	clickAt(x, y float64)
	// press types each character: \r is Enter, and \x1b is Escape.
	press(keys string)
	capture() []byte
}

// dashTab is a browser's tab. It agrees to every question that the page asks.
type dashTab struct {
	dashDriver
	t *testing.T
}

// dashScreens runs a flow in Chromium, at the sizes of a desktop and of a phone.
func dashScreens(t *testing.T, flow func(*testing.T, *dashTab)) {
	t.Parallel()
	for name, size := range map[string][2]int64{"desktop": {1280, 860}, "phone": {390, 800}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			flow(t, &dashTab{dashChromium(t, size[0], size[1]), t})
		})
	}
}

// dashEverywhere runs a flow in Firefox too.
func dashEverywhere(t *testing.T, flow func(*testing.T, *dashTab)) {
	dashScreens(t, flow)
	t.Run("firefox", func(t *testing.T) {
		t.Parallel()
		f := dashFirefox(t)
		f.start()
		flow(t, f.attach())
	})
}

func (b *dashTab) eval(format string, args ...any) string {
	return b.evaluate("String(" + fmt.Sprintf(format, args...) + ")")
}

func (b *dashTab) until(format string, args ...any) {
	b.t.Helper()
	for deadline := time.Now().Add(90 * time.Second); b.eval(format, args...) != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.screenshot("failed")
			b.t.Fatalf("never true: %s\nThe page says:\n%.3000s", fmt.Sprintf(format, args...), b.eval("location.hash + '\\n' + document.body.innerText"))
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

// lacks fails if the page holds a text now.
func (b *dashTab) lacks(text string) {
	b.t.Helper()
	if page := b.eval("document.querySelector('main').textContent"); strings.Contains(page, text) {
		b.t.Errorf("the page says %q:\n%.2000s", text, page)
	}
}

func (b *dashTab) count(selector string, n int) {
	b.t.Helper()
	b.until("document.querySelectorAll(%q).length === %d", selector, n)
}

// open follows a sign-in file, as a browser that remit starts does.
func (b *dashTab) open(file string) {
	b.t.Helper()
	b.navigate("file://" + file)
	b.signedIn()
}

// signedIn waits for the page, and from then on notes its errors and the questions that it asks.
func (b *dashTab) signedIn() {
	b.t.Helper()
	b.count(".signal:is(.live, .behind)", 1)
	b.eval(`(ask => { window.asked = []; window.confirm = text => { asked.push(text); return ask(text) } })(confirm.bind(window))`)
	b.eval(`['error', 'unhandledrejection'].map(kind => addEventListener(kind, e => { window.thrown = e.message ?? e.reason }))`)
	b.t.Cleanup(func() {
		if thrown := b.eval("window.thrown ?? ''"); thrown != "" {
			b.t.Errorf("the page threw: %s", thrown)
		}
	})
}

func (b *dashTab) visit(hash string) { b.eval("location.hash = %q", hash) }

// find waits until an element is still, and is what a click on its middle would hit. It returns that place.
func (b *dashTab) find(selector string) (x, y float64) {
	b.t.Helper()
	b.until(`(e => {
		if (!e || e.closest('[inert], [data-settling]')) return false;
		const middle = () => { const box = e.getClientRects()[0]; return [box.x + box.width / 2, box.y + box.height / 2] };
		if (!e.contains(document.elementFromPoint(...middle()))) e.scrollIntoView({block: 'center'});
		return e.contains(document.elementFromPoint(...(window.place = middle())));
	})(document.querySelector(%q))`, selector)
	if _, err := fmt.Sscanf(b.eval("place"), "%f,%f", &x, &y); err != nil {
		b.t.Fatal(err)
	}
	return x, y
}

// click clicks an element. The page ignores a click on a button that has just moved, so it clicks again then, as a person would.
func (b *dashTab) click(selector string) {
	b.t.Helper()
	for range 10 {
		x, y := b.find(selector)
		// A click that would miss, since the page has changed meanwhile, is kept from hitting something else.
		b.eval(`window.hit = false, addEventListener('click', e => {
			window.hit = !!e.target.closest(%q) && !e.target.closest('[inert], [data-settling]');
			if (!hit) { e.stopPropagation(); e.preventDefault() }
		}, {capture: true, once: true})`, selector)
		b.clickAt(x, y)
		if b.eval("window.hit") != "false" {
			return
		}
	}
	b.t.Fatalf("%s never stays still", selector)
}

// act clicks an action's button within an element, and waits for what the page then says.
func (b *dashTab) act(within, action, said string) {
	b.t.Helper()
	b.eval("document.getElementById('toast').replaceChildren()")
	b.click(within + " [data-action=" + action + "]")
	b.shows("#toast", said)
}

func (b *dashTab) write(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.press(text)
}

// paste replaces a field's text in one edit.
func (b *dashTab) paste(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.eval("document.activeElement.select(), document.execCommand('insertText', false, %q)", text)
}

// choose picks the option of a list that has a label. The list itself is the browser's, so no click can reach it.
func (b *dashTab) choose(selector, label string) {
	b.t.Helper()
	b.shows(selector+" option", label)
	b.eval(`(e => { e.value = [...e.options].find(o => o.text === %q).value; e.dispatchEvent(new Event('change')) })(document.querySelector(%q))`, label, selector)
}

// screenshot saves a screenshot, if REMIT_SCREENSHOTS names a folder for them.
func (b *dashTab) screenshot(name string) {
	b.t.Helper()
	if dir := os.Getenv("REMIT_SCREENSHOTS"); dir != "" {
		if err := os.WriteFile(filepath.Join(dir, name+"-"+filepath.Base(b.t.Name())+".png"), b.capture(), 0o644); err != nil {
			b.t.Fatal(err)
		}
	}
}

// dashServe runs `remit dashboard`, and returns the file that signs a browser in.
func dashServe(r *remittest.Repo, flags ...string) string {
	file, _ := dashProcess(r, flags...)
	return file
}

func dashProcess(r *remittest.Repo, flags ...string) (file string, server *os.Process) {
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
		_ = cmd.Process.Signal(syscall.SIGCONT) // it may have ended already
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if line := strings.TrimSpace(lines.Text()); strings.HasSuffix(line, ".html") {
			return line, cmd.Process
		}
	}
	r.T.Fatal("remit dashboard named no sign-in file")
	return "", nil
}
