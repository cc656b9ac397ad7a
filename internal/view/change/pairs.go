package change

import (
	"slices"
	"strings"
)

// pair has the indexes of the same item in an old and a new list. An index is -1 if that list lacks the item.
type pair struct{ old, current int }

// align pairs the equal items of two lists, keeping their order. It calls between to pair the unequal items that lie
// between two equal pairs.
func align(a, b []string, between func(old, current []int) []pair) (pairs []pair) {
	inA, inB := LongestCommonSubsequence(a, b)
	for i, j := 0, 0; ; i, j = i+1, j+1 {
		var old, current []int
		for ; i < len(a) && !inA[i]; i++ {
			old = append(old, i)
		}
		for ; j < len(b) && !inB[j]; j++ {
			current = append(current, j)
		}
		if pairs = append(pairs, between(old, current)...); i == len(a) {
			return pairs
		}
		pairs = append(pairs, pair{i, j})
	}
}

// unpaired treats all the old items as removed, and all the new items as added.
func unpaired(old, current []int) (pairs []pair) {
	for _, i := range old {
		pairs = append(pairs, pair{i, -1})
	}
	for _, j := range current {
		pairs = append(pairs, pair{-1, j})
	}
	return pairs
}

// pairItems matches the items of a list before and after a change: first by name or identical content, and then by a
// similarity above zero. An item that only moved is shown as removed and added.
func pairItems(before, after []item, similarity func(a, b *node) float64) []pair {
	a, b := identities(before), identities(after)
	inA, inB := countEach(a), countEach(b)
	score := func(i, j int) float64 {
		if before[i].name != "" && inB[a[i]] > 0 || after[j].name != "" && inA[b[j]] > 0 {
			return 0
		}
		return similarity(before[i].node, after[j].node)
	}
	return align(a, b, func(old, current []int) []pair { return pairSimilar(old, current, score) })
}

func identities(items []item) (found []string) {
	for _, item := range items {
		if item.name != "" {
			found = append(found, item.nameKey+"="+item.name)
		} else {
			found = append(found, strings.Join(item.lines, "\n"))
		}
	}
	return found
}

// pairSimilar pairs each old item with the most similar new item, unless a later old item is even more similar to that
// new item.
func pairSimilar(old, current []int, score func(i, j int) float64) (pairs []pair) {
	const lookAhead = 20 // This limit avoids quadratic time on a long list in which every item changes.
	for n, i := range old {
		best, bestScore := 0, 0.0
		for m, j := range current[:min(len(current), lookAhead)] {
			if s := score(i, j); s > bestScore {
				best, bestScore = m, s
			}
		}
		isBetter := func(later int) bool { return score(later, current[best]) > bestScore }
		if bestScore == 0 || slices.ContainsFunc(old[n+1:min(len(old), n+lookAhead)], isBetter) {
			pairs = append(pairs, pair{i, -1})
			continue
		}
		pairs = append(append(pairs, unpaired(nil, current[:best])...), pair{i, current[best]})
		current = current[best+1:]
	}
	return append(pairs, unpaired(nil, current)...)
}

// itemSimilarity scores the similarity of two list items by their share of common lines, and returns zero if that is less
// than half. Two multi-line strings always score above zero, so that a script is compared line by line however much of
// it changed.
func itemSimilarity(a, b *node) float64 {
	if a.isOneLineScalar() || b.isOneLineScalar() {
		return 0
	}
	if share := overlap(a.lines, b.lines); share >= 0.5 || a.isFile() && b.isFile() {
		return share + 1
	}
	return 0
}

// overlap returns the share of strings that two lists have in common, from 0 for none to 1 for all.
func overlap(a, b []string) float64 {
	left, shared := countEach(a), 0
	for _, text := range b {
		if left[text] > 0 {
			left[text]--
			shared++
		}
	}
	return float64(2*shared) / float64(max(1, len(a)+len(b)))
}

func countEach(texts []string) map[string]int {
	counts := make(map[string]int, len(texts))
	for _, text := range texts {
		counts[text]++
	}
	return counts
}
