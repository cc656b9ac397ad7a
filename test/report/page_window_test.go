package report

import (
	"encoding/base64"
	"flag"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/browser"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
	"github.com/hawser-k8s/hawser/internal/model/object"
	"github.com/hawser-k8s/hawser/internal/view/report"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the page")

type window struct {
	*browser.Browser
	t *testing.T
}

func (w window) value(expression string) any {
	w.t.Helper()
	value, err := w.Evaluate(expression)
	Must(w.t, err)
	return value
}

func (w window) devTools(command, parameters string) any {
	w.t.Helper()
	value, err := w.DevTools(command, YAML(w.t, "{%s}", parameters))
	Must(w.t, err)
	return value
}

func (w window) shown() any {
	return w.value(`[...document.querySelectorAll(".change")].filter(c => c.checkVisibility()).length`)
}

// checkLayout checks that the page fits a width, and with -screenshots saves a picture of it.
func (w window) checkLayout(name string, width int, scheme string) {
	w.resize(width)
	w.devTools("Emulation.setEmulatedMedia", "features: [{name: prefers-color-scheme, value: "+scheme+"}]")
	Equal(w.t, name+" needs no scrolling sideways", w.value("document.documentElement.scrollWidth <= innerWidth"), true)
	if *screenshots != "" {
		picture, _ := w.devTools("Page.captureScreenshot", "format: png").(map[string]any)
		content, err := base64.StdEncoding.DecodeString(object.Object(picture).String("data"))
		Must(w.t, err)
		WriteFile(w.t, *screenshots, name+".png", string(content))
	}
}

// newWindow starts a browser for a test, which then runs in parallel with others.
func newWindow(t *testing.T) window {
	t.Parallel()
	if _, err := exec.LookPath("chromedriver"); testing.Short() {
		t.Skip("needs a browser; make test runs it")
	} else if err != nil {
		SkipOrFailInCI(t, "needs chromium and chromedriver on PATH")
	}
	b, err := browser.Start(t.Context())
	Must(t, err)
	t.Cleanup(b.Stop)
	return window{b, t}
}

// fileOf writes a run's page, and returns its address.
func fileOf(t *testing.T, run report.Run) string {
	dir := t.TempDir()
	WriteFile(t, dir, "report.html", run.HTML())
	return "file://" + filepath.Join(dir, "report.html")
}

func (w window) resize(width int) {
	w.devTools("Emulation.setDeviceMetricsOverride", fmt.Sprintf("width: %d, height: 1040, deviceScaleFactor: 1, mobile: false", width))
}

// awaitIdle returns once no search is pending and the page has kept its height and position for some frames.
func (w window) awaitIdle() {
	w.t.Helper()
	w.value(`new Promise(done => {
		let last, calm = 0;
		(function frame() {
			const now = scrollY + " " + document.documentElement.scrollHeight;
			calm = now === last && !document.querySelector("[aria-busy=true]") ? calm + 1 : 0;
			last = now;
			calm < 4 ? requestAnimationFrame(frame) : done();
		})();
	})`)
}

// load opens a page afresh, as a copied link does.
func (w window) load(address string) {
	w.t.Helper()
	Must(w.t, w.Open("about:blank"))
	Must(w.t, w.Open(address))
	w.awaitIdle()
}

// navigate takes "back", "forward" or "refresh".
func (w window) navigate(command string) {
	w.t.Helper()
	_, err := w.Do("/"+command, map[string]any{})
	Must(w.t, err)
	w.awaitIdle()
}

func (w window) press(keys string) {
	w.t.Helper()
	Must(w.t, w.Type(keys))
	w.awaitIdle()
}

func (w window) click(selector string) {
	w.t.Helper()
	w.value(element(selector) + `?.scrollIntoView({block: "center"})`) // The driver would leave it under the filter bar.
	Must(w.t, w.Click(element(selector)))
	w.awaitIdle()
}

// choose picks a value of a filter.
func (w window) choose(filter, value string) {
	w.t.Helper()
	w.click(fmt.Sprintf("select[name=%s] option[value=%q]", filter, value))
}

func element(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }

// each returns the distinct values of an expression over the elements, e, that a selector finds.
func (w window) each(selector, expression string) []any {
	w.t.Helper()
	values, _ := w.value(fmt.Sprintf("[...new Set([...document.querySelectorAll(%q)].map(e => %s))]", selector, expression)).([]any)
	return values
}

func (w window) count() any { return w.value(element("output") + ".value") }

// isInView reports whether the start of an element is in the window, with nothing over it.
func (w window) isInView(selector string) bool {
	w.t.Helper()
	return w.value(`(e => {
		const box = e?.getClientRects()[0];
		return !!box && e.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 2));
	})(`+element(selector)+`)`) == true
}

// isAt checks that a change is open, and that its title is in view.
func (w window) isAt(change string) {
	w.t.Helper()
	Equal(w.t, change+" is open", w.value(element(change)+".open"), true)
	Equal(w.t, change+" is in view", w.isInView(change+" > summary"), true)
}
