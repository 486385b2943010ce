package server

import (
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/moonglass/moonglass/jit"
)

// The moon takes two UTF-16 units, so a mark that counted those would be misplaced.
const surprise = `local function double(x)
  return --[[🌙]] x + x
end
for i = 1, 5000 do double(i) end
print(double(21))
print(double(1.25))
for i = 1, 5000 do double(i + 0.5) end
print(double(0.25))`

func TestPage(t *testing.T) {
	browser := launch(t)
	addr, _ := serve(t)
	for _, target := range jit.Targets() {
		for name, test := range map[string]func(*page, string){"deopt": deoptAndRecover, "endless": stopEndlessLoop} {
			t.Run(name+"/"+target, func(t *testing.T) {
				p := open(t, browser, addr)
				p.click(".target input[value=" + target + "]")
				test(p, target)
			})
		}
	}
	for name, test := range map[string]func(*page){
		"stepping": stepThroughTheEngine,
		"errors":   showErrorsAndText,
		"settings": keepDraftAndOptions,
		"lesson":   followTheLesson,
		"narrow":   fitANarrowScreen,
	} {
		t.Run(name, func(t *testing.T) { test(open(t, browser, addr)) })
	}
	t.Run("shutdown", func(t *testing.T) {
		addr, stop := serve(t)
		p := open(t, browser, addr)
		p.press("Next deopt")
		p.see(".status", "Paused")
		stop()
		p.see(".output", "The server is shutting down")
		p.see(".milestones", "A guard failed")
	})
}

func deoptAndRecover(p *page, target string) {
	p.write(surprise)
	p.press("Run")
	p.see(".status", "Finished")
	p.see(".output pre", `^42\n2\.5\n0\.5\n$`)
	p.see(".milestones li", "double was compiled to tier 2.*A guard failed in double.*double was compiled to tier 2")
	p.see(".lanes li", `double: interpreter, tier 1, tier 2, [^\n]*tier 2`)

	p.press("double was compiled to tier 2")
	p.see(".facts", "Target"+target)
	p.press("Whole run")
	p.press("A guard failed in double")
	p.see(".versus div", `Expected[^\n]*integer[^\n]*\nActual[^\n]*1\.25`)
	p.see(".frames", `double.*x = 1\.25`)
	p.see(".mark-event", `^x \+ x$`)

	// The failed expression leads to its code, and the code leads back by keyboard.
	p.press("See the code")
	for _, stage := range [][2]string{{"bytecode", "(?i)add"}, {"ir", "Add"}, {"asm", "(?i)add|lea"}, {"wat", `i64\.add`}} {
		p.click(".inspector input[value=" + stage[0] + "]")
		p.see(".listing .linked", stage[1])
	}
	p.do(chromedp.SendKeys(chromedp.CSS(".listing"), kb.ArrowDown))
	p.see(".help", `double, line 2\.`)
	p.see(".mark-linked", `^x \+ x$`)

	p.click(".inspector input[value=ir]")
	final := p.see(".listing", "^.*Add.*$")[0]
	p.do(chromedp.SendKeys(chromedp.CSS(".pass input"), kb.Home))
	p.see(".pass", "after build")
	if p.see(".listing", ".+")[0] == final {
		p.Error("the first pass shows the final IR")
	}
}

func stopEndlessLoop(p *page, _ string) {
	p.write("print('started')\nlocal n = 0\nwhile true do n = n + 1 end")
	p.press("Run")
	p.see(".milestones", "A running loop in main moved into tier 2")
	p.see(".output pre", "started")
	counter := func() string {
		p.see(".status", "Running")
		p.press("Pause")
		defer p.press("Resume")
		return p.see(".stack", `n = (\d+)`)[1]
	}
	if first, second := counter(), counter(); first == second {
		p.Errorf("the loop did not go on from %s", first)
	}
	p.press("Stop")
	p.see(".status", "Stopped")
	p.see(".lanes li", "main: .*tier 2")
}

func stepThroughTheEngine(p *page) {
	p.write(surprise)
	for _, step := range [][2]string{
		{"Next event", "1 / 1"}, {"Next event", "2 / 2"}, {"Previous event", "1 / 2"}, {"Next event", "2 / 2"},
	} {
		p.press(step[0])
		p.see(".position", "^"+step[1]+"$")
	}
	p.do(chromedp.KeyEvent(kb.F9))
	p.see(".position", "^3 / 3$")
	p.do(chromedp.SendKeys(chromedp.CSS(".tracks"), kb.ArrowLeft))
	p.see(".position", "^2 / 3$")

	// The engine stands still between the two prints.
	p.press("Next deopt")
	p.see(".story h2", "A guard failed in double")
	p.see(".status", "Paused")
	p.see(".output pre", `^42\n$`)
	p.see(".stack", `double.*x = 1\.25.*main`)
	p.press("Resume")
	p.see(".output pre", `^42\n2\.5\n0\.5\n$`)

	p.press("Step from start")
	p.see(".position", "^1 / 1$")
}

func showErrorsAndText(p *page) {
	for _, test := range []struct{ source, selector, want string }{
		{"local a = 1\nlocal b = = 2", ".error-note", `^main\.lua:2: unexpected symbol`},
		{"local t\nprint('ok')\nprint(t.x)", ".cm-line:has(+ .error-note)", `^print\(t\.x\)$`},
		{"print('<b>é</b>') error('<i>no</i>', 0)", ".output pre, .output .notice > b", "^<b>é</b>\n\n<i>no</i>"},
		{"while true do print(('x'):rep(999)) end", ".output .notice", "output limit of 256 KiB"},
	} {
		p.write(test.source)
		p.see(".error-note", "^$")
		p.press("Run")
		p.see(test.selector, test.want)
	}
}

func keepDraftAndOptions(p *page) {
	p.write(surprise)
	p.press("Options")
	evaluate[chromedp.Void](p, `document.querySelector('[aria-label="tier2.calls"]').select()`)
	p.paste("250")
	p.press("Done")
	p.click(".theme")
	const background = "getComputedStyle(document.documentElement).backgroundColor"
	theme := evaluate[string](p, background)

	p.do(chromedp.Reload())
	p.see(".cm-content", "🌙")
	p.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
	p.press("double was compiled to tier 2")
	p.see(".story", "called 250 times")
	if got := evaluate[string](p, background); got != theme {
		p.Errorf("the background was %s, and after a reload it is %s", theme, got)
	}

	p.press("Options")
	p.click(`[aria-label="Highest tier"] input[value="0"]`)
	p.press("Done")
	p.see(".story", "changed since this run")
	p.press("Run")
	p.see(".story", "0 compiles.*The highest tier is set to 0")
}

func followTheLesson(p *page) {
	p.press("Run")
	p.see(".milestones li", "price was compiled to tier 2.*A guard failed in area, inlined into price.*price was compiled to tier 2")

	p.see(".lesson", "A JIT in five minutes")
	p.click(`.lesson [data-block="1"]`)
	p.see(".cm-content", regexp.QuoteMeta("print(double(1.25))"))
	p.press("Run")
	p.see(".output pre", `^2\.5\n10001\.0\n$`)

	p.click(`[aria-label="Hide the lesson"]`)
	p.see(".lesson", "^$")
	p.press("Examples")
	p.press("Recursive Fibonacci")
	p.press("Run")
	p.see(".output pre", `^2178309\n$`)
}

func fitANarrowScreen(p *page) {
	p.do(chromedp.EmulateViewport(375, 700))
	p.press("Next deopt")
	for _, pane := range [][2]string{{"Story", ".versus"}, {"Code", ".listing"}} {
		p.press(pane[0])
		p.see(pane[1], ".")
		if width := evaluate[int](p, "document.documentElement.scrollWidth"); width > 375 {
			p.Errorf("with the %s pane the page is %d px wide", pane[0], width)
		}
	}
}
