package parallel_test

import (
	"strconv"
	"testing"

	. "github.com/hawser-k8s/hawser/internal/dev/expect"
	"github.com/hawser-k8s/hawser/internal/process/parallel"
)

func TestMapKeepsTheOrderOfResultsAndErrors(t *testing.T) {
	for name, limit := range map[string]int{"one goroutine": 1, "fewer goroutines than elements": 2, "more goroutines than elements": 9} {
		t.Run(name, func(t *testing.T) {
			results, err := parallel.Map([]string{"1", "first", "3", "second"}, limit, strconv.Atoi)
			Equal(t, "the results", results, []int{1, 0, 3, 0})
			Contains(t, err, "first")
		})
	}
}
