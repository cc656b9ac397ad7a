package schedule

import (
	"strings"
	"sync"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
)

func TestTogether(t *testing.T) {
	for name, c := range map[string]struct {
		chains  string // one letter for each item; the server rejects those in capitals
		limit   int
		tries   int
		inOrder string // the items that get a last attempt, in order
	}{
		"nothing is refused":               {"ab c d", 3, 4, ""},
		"refusals go again in their order": {"a B C", 3, 5, "BC"},
		"the rest of a chain waits":        {"aBc d", 2, 5, "Bc"},
		"a chain alone has one try":        {"AB", 3, 2, "AB"},
		"one at a time has one try":        {"A B", 1, 2, "AB"},
		"later chains go at once again":    {"A B c d", 2, 6, "AB"},
	} {
		t.Run(name, func(t *testing.T) {
			var chains [][]rune
			for chain := range strings.FieldsSeq(c.chains) {
				chains = append(chains, []rune(chain))
			}
			var mu sync.Mutex
			var firstWave sync.WaitGroup // No item finishes before every chain has started.
			wave := min(c.limit, len(chains))
			firstWave.Add(wave)
			tries, inOrder := 0, ""
			RunSequencesConcurrently(chains, c.limit, func(item rune, final bool) bool {
				mu.Lock()
				if tries++; tries <= wave {
					firstWave.Done()
				}
				if final {
					inOrder += string(item)
				}
				mu.Unlock()
				firstWave.Wait()
				return !final && item < 'a'
			})
			Equal(t, "tries, and the final ones", []any{tries, inOrder}, []any{c.tries, c.inOrder})
		})
	}
}
