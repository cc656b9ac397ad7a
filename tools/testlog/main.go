// Testlog condenses the output of go test -json. It prints each failure in full, the reason for each skip, a line for
// each package, and the totals.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

type event struct {
	Action, Package, Test, Output string
	Elapsed                       float64
}

func main() {
	output := map[[2]string][]string{}
	counts := map[string]int{}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			break
		}
		var e event
		if json.Unmarshal(line, &e) != nil || e.Action == "build-output" {
			fmt.Print(e.Output)
			continue
		}
		key := [2]string{e.Package, e.Test}
		switch {
		case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
			output[key] = append(output[key], e.Output)
		case e.Action == "fail" && e.Test == "": // Also print the output of tests that a panic or a timeout cut short.
			for other, text := range output {
				if other[0] == e.Package {
					fmt.Print(strings.Join(text, ""))
				}
			}
		case e.Action == "pass" && e.Test == "":
			fmt.Printf("ok  \t%s\t%.1fs\n", e.Package, e.Elapsed)
		case e.Test != "" && (e.Action == "pass" || e.Action == "fail" || e.Action == "skip"):
			// go test attributes the stack dump of a timeout to the test that ended last, even if that test passed.
			text := strings.Join(output[key], "")
			if counts[e.Action]++; e.Action != "pass" || strings.Contains(text, "panic: test timed out") {
				fmt.Print(text)
			}
			delete(output, key)
		}
	}
	fmt.Printf("%d passed, %d failed, %d skipped\n", counts["pass"], counts["fail"], counts["skip"])
}
