package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hawser-k8s/hawser/internal/dev/browser"
	"github.com/hawser-k8s/hawser/internal/dev/sample"
	. "github.com/hawser-k8s/hawser/internal/dev/testenv"
)

// Some changes of sample.LargeDiffs.
const (
	crd        = "#change-1"
	dashboards = "#change-2" // 6,000 lines
	deployment = "#change-3" // right below those
	deletion   = "#change-7" // of a ConfigMap
	relabelled = "#change-9" // collapsed, because a shared edit already shows its whole diff
)

func linkTo(change string) string { return fmt.Sprintf(".finding a[href=%q]", change) }

// largePageCases each start on a page that has just been loaded.
var largePageCases = map[string]func(w window, address string){
	"every link of the verdict lands on its change": func(w window, _ string) {
		links := w.each(".finding a", "e.hash")
		Contains(w.t, links, crd, deployment, deletion)
		for _, link := range links {
			w.click(linkTo(link.(string)))
			w.isAt(link.(string))
		}
	},
	"a link works again after its change is closed": func(w window, _ string) {
		w.click(linkTo(deployment))
		w.press(browser.Enter)
		Equal(w.t, "open", w.value(element(deployment)+".open"), false)
		w.click(linkTo(deployment))
		w.isAt(deployment)
	},
	"a link clears a filter that hides its change, and Back restores it": func(w window, _ string) {
		w.choose("kind", "Secret")
		for range 2 {
			w.click(linkTo(deployment))
			w.isAt(deployment)
			Equal(w.t, "after the link", w.count(), "16 of 16")
			w.navigate("back")
			Equal(w.t, "after Back", w.count(), "1 of 16")
		}
	},
	"an address with a change lands on it, also after a reload": func(w window, address string) {
		w.load(address + deletion)
		w.isAt(deletion)
		w.click(linkTo(crd))
		w.click(linkTo(deletion))
		w.click(dashboards + " > summary")
		w.navigate("refresh")
		w.isAt(deletion)
	},
	"an address with a change lands on it with scripts off": func(w window, address string) {
		w.devTools("Emulation.setScriptExecutionDisabled", "value: true")
		Must(w.t, w.Open("about:blank"))
		Must(w.t, w.Open(address+deletion))
		w.devTools("Emulation.setScriptExecutionDisabled", "value: false")
		w.awaitIdle()
		w.isAt(deletion)
	},
	"the objects of a repeated edit are links": func(w window, _ string) {
		link := fmt.Sprintf(".repeat a[href=%q]", relabelled)
		w.click(".repeat summary")
		w.click(link)
		w.isAt(relabelled)
		Equal(w.t, "the link", w.each(link, "e.textContent"), []string{"ConfigMap shop/part-0 [production]"})
	},
	"CRDs come last, closed, and under their task": func(w window, _ string) {
		Equal(w.t, "the last change", w.each(".change", `"#" + e.id`)[15], crd)
		Equal(w.t, "open", w.value(element(crd)+".open"), false)
		Contains(w.t, w.value(element(crd)+".parentElement.firstElementChild.textContent"), "Upgrade the monitoring on localhost")
	},
	"search marks a match deep in a diff, opens it and goes to it": func(w window, _ string) {
		w.click("[name=collapse]")
		w.press("/ needle ")
		Equal(w.t, "found", []any{w.count(), w.each("mark", "e.textContent")}, []any{"1 of 16", []string{"Needle"}})
		Equal(w.t, "in view", w.isInView("mark"), true)
		w.checkLayout(fmt.Sprint("search-", w.value("innerWidth")), int(w.value("innerWidth").(int64)), "light")
	},
	"search needs all its words, in any order": func(w window, _ string) {
		w.press("/worker:1.5  DEPLOYMENT")
		Equal(w.t, "found", []any{w.count(), w.value(`[...document.querySelectorAll("mark")].map(e => e.textContent).join("")`)},
			[]any{"1 of 16", strings.Repeat("Deployment", 3) + "worker:1.5"})
		w.press(" (.*)")
		Equal(w.t, "with a word that no change has", []any{w.count(), w.each("mark", "1")}, []any{"0 of 16", []any{}})
	},
	"clearing the search takes back its marks and closes what it opened": func(w window, _ string) {
		state := func() []any { return w.each(relabelled, "e.open + e.innerHTML") }
		before := state()
		w.press("/part-0")
		Equal(w.t, "open", w.value(element(relabelled)+".open"), true)
		w.press(strings.Repeat(browser.Backspace, len("part-0")))
		Equal(w.t, "the change", state(), before)
	},
	"filters survive a reload, Back and a copied link": func(w window, _ string) {
		w.choose("cluster", "monitoring")
		w.choose("action", "update")
		w.press("/shop/ 1.5.0")
		state := func() []any { return []any{w.count(), w.each("select, input", "e.value")} }
		want := []any{"4 of 16", []string{"update", "", "monitoring", "shop/ 1.5.0"}}
		w.navigate("refresh")
		Equal(w.t, "after a reload", state(), want)
		Must(w.t, w.Open("about:blank"))
		w.navigate("back")
		Equal(w.t, "after Back", state(), want)
		w.click(linkTo(deployment))
		w.load(w.value("location.href").(string))
		Equal(w.t, "in a copied link to a change", state(), want)
		w.isAt(deployment)
	},
	"an address from another report hides nothing": func(w window, address string) {
		w.load(address + "#change-99&kind=Gadget")
		Equal(w.t, "shown", []any{w.count(), w.each("select", "e.selectedIndex")}, []any{"16 of 16", []int{0}})
	},
	"Expand all shows what the count says": func(w window, _ string) {
		w.choose("action", "update")
		w.click(".group > summary")
		w.click("[name=expand]")
		expanded := w.value(`[...document.querySelectorAll(".change[open]")].filter(e => e.checkVisibility()).length`)
		Equal(w.t, "expanded", []any{expanded, w.count()}, []any{11, "11 of 16"})
	},
}

func TestThePageWithLargeDiffs(t *testing.T) {
	first := newWindow(t)
	address := fileOf(t, sample.LargeDiffs(3))
	for layout, width := range map[string]int{"wide": 1400, "a filter bar that wraps": 730, "narrow": 380} {
		for name, check := range largePageCases {
			t.Run(layout+"/"+name, func(t *testing.T) {
				w := window{first.Browser, t}
				w.resize(width)
				w.load(address)
				check(w, address)
			})
		}
	}
}

func TestThePageOfManyChanges(t *testing.T) {
	w := newWindow(t)
	w.resize(730)
	address := fileOf(t, sample.LargeDiffs(1000))
	// The search opens the changes above the deletion while they are far out of view, so their heights are only guesses.
	for _, change := range []string{"#change-1009", deletion} {
		Must(t, w.Open(address+change+"&search=shop"))
		w.awaitIdle()
		w.value(`document.body.style.overflowAnchor = "none"`) // Scroll anchoring can hide a miss, and not every browser has it.
		w.isAt(change)
	}
	w.load(address)
	w.click("[name=expand]")
	w.click(".repeat summary")
	w.click(`.repeat a[href="#change-500"]`)
	w.isAt("#change-500")
	for _, change := range []string{deployment, "#change-1009", deletion} {
		w.click(linkTo(change))
		w.isAt(change)
	}
	w.press("/part-")
	Equal(t, "found", []any{w.count(), w.isInView(relabelled + " mark")}, []any{"1000 of 1013", true})
	w.value(element("#change-900") + ".scrollIntoView()")
	w.awaitIdle()
	Equal(t, "a match far below is marked once it is in view", w.each("#change-900[open] mark", "e.textContent"), []string{"part-"})
}
