package server

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// launch starts Chromium, and returns the context from which its tabs are made.
func launch(t *testing.T) context.Context {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip("the tests of the page need chromium on the PATH")
	}
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
	})
	allocator, closeAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(closeAllocator)
	browser, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(closeBrowser)
	if err := chromedp.Do(browser, chromedp.Navigate("about:blank")); err != nil {
		t.Fatal(err)
	}
	return browser
}

// page is a tab that is used as a person would use it: by clicks and keys.
type page struct {
	*testing.T
	ctx context.Context
}

// open loads the playground with empty storage. Any console message fails the test.
func open(t *testing.T, browser context.Context, addr string) *page {
	t.Helper()
	tab, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext())
	ctx, cancel := context.WithTimeout(tab, 2*time.Minute)
	console, drained := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(drained)
		for message, err := range console {
			if err == nil {
				t.Errorf("the console says: %v", message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		cancel()
		<-drained
	})
	p := &page{t, ctx}
	p.do(chromedp.EmulateViewport(1440, 900), chromedp.Navigate("http://"+addr))
	p.see(".status", "Ready")
	return p
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func evaluate[T any](p *page, format string, args ...any) T {
	p.Helper()
	result, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	if err != nil {
		p.Fatal(err)
	}
	return result
}

// see waits until the text of the elements that a selector finds, joined by
// newlines, matches a pattern. It returns the match and its groups.
func (p *page) see(selector, pattern string) []string {
	p.Helper()
	want := regexp.MustCompile("(?s)" + pattern)
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		text := evaluate[string](p, `[...document.querySelectorAll(%q)].map((e) => e.textContent).join("\n")`, selector)
		if match := want.FindStringSubmatch(text); match != nil {
			return match
		}
		if time.Now().After(deadline) {
			p.Fatalf("%s does not show %q, but:\n%s", selector, pattern, text)
		}
	}
}

// press clicks the first button or choice whose text begins with the given words.
func (p *page) press(words string) {
	p.Helper()
	const path = `(//button[not(@aria-disabled="true")] | //label)[starts-with(normalize-space(), %q) or span[starts-with(., %[1]q)]]`
	p.do(chromedp.Click(chromedp.Search("(" + fmt.Sprintf(path, words) + ")[1]")))
}

func (p *page) click(selector string) {
	p.Helper()
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// paste replaces the selection in the focused element.
func (p *page) paste(text string) {
	p.Helper()
	if _, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		p.Fatal(err)
	}
}

// write replaces the program in the editor.
func (p *page) write(source string) {
	p.Helper()
	modifier := kb.ModifierCtrl
	if runtime.GOOS == "darwin" {
		modifier = kb.ModifierMeta
	}
	p.do(chromedp.Focus(chromedp.CSS(".cm-content")), chromedp.KeyEvent("a", chromedp.KeyModifiers(modifier)))
	p.paste(source)
}
