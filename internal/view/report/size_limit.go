package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf16"
)

// These ranks give the order in which the parts of a Markdown report get space, when it must fit in a pull-request
// comment.
const (
	rankAlways = iota
	rankDataLosses
	rankVerdict
	rankImportantNames
	rankImageDiffs
	rankImportantDiffs
	rankRepeats
	rankOtherNames
	rankTable
	rankUpdates
	rankCreations
	rankHookDiffs
	onDemand // for a heading, which is shown only if a part under it is shown
)

// piece is a part of a Markdown report that is either included whole or left out.
type piece struct {
	text       string
	parent     *piece // the parent, such as a heading, that must be included if this piece is
	replaces   bool   // this piece is shown in place of its parent, not after it
	rank, turn int
	noun       string // the plural noun for the note that counts omitted pieces, such as "diffs"

	shown, replaced bool
}

// pieces is the list of a Markdown report's pieces, in the order in which they appear.
type pieces []*piece

func (f *pieces) add(p *piece) *piece {
	*f = append(*f, p)
	return p
}

func size(text string) int { return len(utf16.Encode([]rune(text))) }

func (f pieces) within(limit int) string {
	if whole := f.fill(math.MaxInt); limit == 0 || size(whole) <= limit {
		return whole
	}
	const roomForTheCuts = 260
	return f.fill(limit - roomForTheCuts)
}

func (f pieces) fill(room int) string {
	for _, p := range f {
		p.shown = false
		p.replaced = false
	}
	ranked := slices.Clone(f)
	cuts := map[string]int{}
	slices.SortStableFunc(ranked, func(a, b *piece) int { return cmp.Or(a.rank-b.rank, a.turn-b.turn) })
	for _, p := range ranked {
		if p.rank == onDemand || p.shown {
			continue
		}
		if cost := p.cost(); cost <= room || p.rank == rankAlways {
			room -= cost
			p.show()
		} else if p.parent == nil || p.parent.shown || p.parent.rank == onDemand {
			cuts[p.noun]++
		}
	}
	var out strings.Builder
	for _, p := range f {
		if p.shown && !p.replaced {
			out.WriteString(p.text)
		}
	}
	var counts []string
	for _, noun := range slices.Sorted(maps.Keys(cuts)) {
		counts = append(counts, fmt.Sprintf("%s: %d", noun, cuts[noun]))
	}
	if len(counts) > 0 {
		fmt.Fprintf(&out, "\n**Left out to fit a comment** (%s). The HTML and JSON forms have everything.\n", strings.Join(counts, "; "))
	}
	return out.String()
}

func (p *piece) cost() int {
	if p == nil || p.shown {
		return 0
	}
	cost := size(p.text) + p.parent.cost()
	if p.replaces {
		cost -= size(p.parent.text)
	}
	return cost
}

func (p *piece) show() {
	if p == nil {
		return
	}
	p.shown = true
	p.parent.show()
	if p.replaces {
		p.parent.replaced = true
	}
}
