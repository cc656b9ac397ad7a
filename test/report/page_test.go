package report

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/browser"
	"github.com/hawser-k8s/hawser/internal/dev/sample"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

func TestThePage(t *testing.T) {
	w := newWindow(t)
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		pages := map[string]string{
			"/upgrade": sample.Upgrade(3).HTML(), "/risks": sample.RiskyUpgrade().HTML(), "/attack": sample.WithMarkupEverywhere().HTML(),
		}
		_, _ = io.WriteString(w, pages[r.URL.Path])
	}))
	defer server.Close()

	Must(t, w.Open(server.URL+"/risks"))
	w.checkLayout("risks-narrow", 380, "light")
	w.checkLayout("report", 1100, "light") // With -screenshots, this is the README's picture.
	Contains(t, w.value("document.body.innerText"), "https://staging.example.com:6443", "cluster-admin", "spec.backup.retention")

	Must(t, w.Open(server.URL+"/upgrade"))
	const background = "getComputedStyle(document.body).backgroundColor"
	const columns = `getComputedStyle(document.querySelector(".diff")).gridTemplateColumns.split(" ").length`
	w.checkLayout("light", 1100, "light")
	Equal(t, "light and wide", []any{w.value(background), w.value(columns)}, []any{"rgb(255, 255, 255)", 2})
	w.checkLayout("narrow", 380, "dark")
	Equal(t, "dark and narrow", []any{w.value(background), w.value(columns)}, []any{"rgb(13, 17, 23)", 1})
	Equal(t, "the marked words", w.value(`[...document.querySelectorAll("#change-5 ins")].map(e => e.textContent)`),
		[]string{"5", "0", "5", "0"})

	Equal(t, "all", w.shown(), 9)
	w.press("/worker:1.5")
	Equal(t, "found by keyboard", w.shown(), 1)
	w.checkLayout("dark", 1100, "dark")
	for _, filter := range []struct {
		keys  string
		shown int
	}{{browser.Tab + "Conf", 3}, {browser.Tab + browser.Tab + "(", 2}, {"d", 1}} {
		Must(t, w.Open("about:blank"))
		Must(t, w.Open(server.URL+"/upgrade"))
		w.value(`document.querySelector("select").focus()`)
		w.press(filter.keys)
		Equal(t, "filtered by "+filter.keys, w.shown(), filter.shown)
	}
	Equal(t, "the last filter hides the link's change", w.value(`document.getElementById("change-2").hidden`), true)
	Must(t, w.Open(server.URL+"/upgrade#change-2"))
	const isOpen = `new Promise(done => setTimeout(() => done(document.getElementById("change-2").open)))`
	Equal(t, "a link opens its change", []any{w.value(isOpen), w.shown()}, []any{true, 9})
	Must(t, w.Type(browser.Enter))
	Equal(t, "Enter closes it", w.value(isOpen), false)

	requests.Store(0)
	Must(t, w.Open(server.URL+"/attack"))
	Equal(t, "scripts, images and requests",
		[]any{w.value("document.scripts.length"), w.value("document.images.length"), requests.Load()}, []int{1, 0, 1})
	Contains(t, w.value("document.body.innerText"), "<script>document.title='x'</script>")

	w.devTools("Emulation.setScriptExecutionDisabled", "value: true")
	Must(t, w.Open(server.URL+"/upgrade"))
	w.devTools("Emulation.setScriptExecutionDisabled", "value: false")
	Contains(t, w.value("document.body.innerText"), "legacy/orders", "Upgrade the shop")
	Equal(t, "with no scripts", []any{w.shown(), w.value(`document.forms[0].checkVisibility()`)}, []any{9, false})
}
